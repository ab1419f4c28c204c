#include "reports/compare/check_text.h"
#include "reports/escape.h"
#include "reports/gate.h"

/* Safe in an attribute and in an element. */
static void put_text(FILE *out, const char *text) {
    AUTO_FREE char *printable = text_printable(text);
    for (const char *at = printable; *at; at++) {
        /* XML forbids U+FFFE and U+FFFF even as references. */
        if (!strncmp(at, "\xef\xbf\xbe", 3) || !strncmp(at, "\xef\xbf\xbf", 3))
            at += 2;
        else if (strchr("<>&\"", *at))
            fprintf(out, "&#%d;", *at);
        else
            fputc_unlocked(*at, out);
    }
}

static void put_case(FILE *out, const char *subject, const char *name, enum verdict verdict,
                     const char *message) {
    fputs("  <testcase classname=\"", out);
    put_text(out, subject);
    fprintf(out, "\" name=\"%s\"", name);
    if (verdict == VERDICT_PASS) {
        fputs("/>\n", out);
        return;
    }
    const char *element = verdict == VERDICT_FAIL ? "failure" : "error";
    fprintf(out, ">\n   <%s message=\"", element);
    put_text(out, message);
    fputs("\">", out);
    put_text(out, message);
    fprintf(out, "</%s>\n  </testcase>\n", element);
}

void gate_write_junit(const struct gate *gate, FILE *out) {
    size_t flaws = gate->flaw != NULL;
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
            " <testsuite name=\"gpuprof gate\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\">\n",
            gate->checks.count + flaws, gate->counts[VERDICT_FAIL],
            gate->counts[VERDICT_UNJUDGED] + flaws);
    if (gate->flaw)
        put_case(out, scope_word(SCOPE_RUN), "evidence", VERDICT_UNJUDGED, gate->flaw);
    VEC_FOREACH (check, &gate->checks) {
        AUTO_FREE char *subject = check_subject(check);
        AUTO_FREE char *rule = check_rule(check);
        AUTO_FREE char *message = check->verdict == VERDICT_PASS ? NULL : check_message(check);
        put_case(out, subject, rule, check->verdict, message);
    }
    fputs(" </testsuite>\n</testsuites>\n", out);
}
