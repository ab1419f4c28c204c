/* NVTX's entry points. Each shared object that uses NVTX has its own table to fill. */
#include "inject/nvtx.h"

#include <errno.h>
#include <string.h>
#include <wchar.h>

#include "inject/lock.h"
#include "inject/ranges.h"
#include "inject/table.h"

enum { WIDE_NAME_BYTES = 512 };

static const char default_domain[1];

static pthread_mutex_t texts_lock = PTHREAD_MUTEX_INITIALIZER;
static struct table texts;

/* Another thread may have been halfway through adding one. Handles stay good. */
static void forget_texts_in_child(void) {
    pthread_mutex_init(&texts_lock, NULL);
    texts = (struct table){0};
}

__attribute__((constructor)) static void prepare_for_fork(void) {
    pthread_atfork(NULL, NULL, forget_texts_in_child);
}

/* Domains and registered strings are handles to one lasting copy of their text. */
static void *keep(const char *text) {
    size_t size = strlen(text ?: "") + 1;
    LOCK(&texts_lock);
    void *entry = table_find(&texts, text ?: "", size) ?: table_add(&texts, text ?: "", size, 1);
    return entry ? (void *)table_key(entry) : NULL;
}

static const char *narrow(const wchar_t *wide, char buffer[WIDE_NAME_BYTES]) {
    int errnum = errno;
    if (snprintf(buffer, WIDE_NAME_BYTES, "%ls", wide ?: L"") < 0)
        snprintf(buffer, WIDE_NAME_BYTES, "(a wide string that the locale cannot encode)");
    errno = errnum;
    return buffer;
}
#define NARROW(wide) narrow(wide, (char[WIDE_NAME_BYTES]){0})

static const char *message(const nvtxEventAttributes_t *event, char buffer[WIDE_NAME_BYTES]) {
    if (!event || event->messageType == NVTX_MESSAGE_UNKNOWN)
        return "";
    if (event->messageType == NVTX_MESSAGE_TYPE_UNICODE)
        return narrow(event->message.unicode, buffer);
    return event->message.ascii ?: "";
}
#define MESSAGE(event) message(event, (char[WIDE_NAME_BYTES]){0})

/* One macro for the three things that take a name, each in NVTX's four spellings. */
#define NAMED(type, name, call)                                                                   \
    static type name##_in_domain(nvtxDomainHandle_t handle, const nvtxEventAttributes_t *event) { \
        return call(handle ?: (const void *)default_domain, MESSAGE(event));                      \
    }                                                                                             \
    static type name##_event(const nvtxEventAttributes_t *event) {                                \
        return name##_in_domain(NULL, event);                                                     \
    }                                                                                             \
    static type name##_ascii(const char *text) {                                                  \
        return call(default_domain, text ?: "");                                                  \
    }                                                                                             \
    static type name##_wide(const wchar_t *text) {                                                \
        return call(default_domain, NARROW(text));                                                \
    }
#define START(domain, text) ((void)(domain), ranges_start(text))
#define MARK(domain, text) ((void)(domain), ranges_mark(text))
NAMED(int, push, ranges_push)
NAMED(nvtxRangeId_t, start, START)
NAMED(void, mark, MARK)

static int pop_in_domain(nvtxDomainHandle_t domain) {
    return ranges_pop(domain ?: (const void *)default_domain);
}

static int pop(void) {
    return pop_in_domain(NULL);
}

static void end_in_domain(nvtxDomainHandle_t domain, nvtxRangeId_t range) {
    (void)domain;
    ranges_end(range);
}

static void *keep_wide(const wchar_t *text) {
    return keep(NARROW(text));
}

static void *register_ascii(nvtxDomainHandle_t domain, const char *text) {
    (void)domain;
    return keep(text);
}

static void *register_wide(nvtxDomainHandle_t domain, const wchar_t *text) {
    (void)domain;
    return keep_wide(text);
}

#define CORE(id, function) \
    { NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_##id, (NvtxFunctionPointer)function }
#define CORE2(id, function) \
    { NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_##id, (NvtxFunctionPointer)function }
static const struct {
    NvtxCallbackModule module;
    unsigned id;
    NvtxFunctionPointer function;
} entry_points[] = {
    CORE(MarkEx, mark_event),
    CORE(MarkA, mark_ascii),
    CORE(MarkW, mark_wide),
    CORE(RangeStartEx, start_event),
    CORE(RangeStartA, start_ascii),
    CORE(RangeStartW, start_wide),
    CORE(RangeEnd, ranges_end),
    CORE(RangePushEx, push_event),
    CORE(RangePushA, push_ascii),
    CORE(RangePushW, push_wide),
    CORE(RangePop, pop),
    CORE2(DomainMarkEx, mark_in_domain),
    CORE2(DomainRangeStartEx, start_in_domain),
    CORE2(DomainRangeEnd, end_in_domain),
    CORE2(DomainRangePushEx, push_in_domain),
    CORE2(DomainRangePop, pop_in_domain),
    CORE2(DomainRegisterStringA, register_ascii),
    CORE2(DomainRegisterStringW, register_wide),
    CORE2(DomainCreateA, keep),
    CORE2(DomainCreateW, keep_wide),
};

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table) {
    const NvtxExportTableCallbacks *callbacks = get_table(NVTX_ETID_CALLBACKS);
    if (!callbacks)
        return 0;
    for (size_t i = 0; i < COUNT_OF(entry_points); i++) {
        NvtxFunctionTable table;
        unsigned size = 0;
        if (callbacks->GetModuleFunctionTable(entry_points[i].module, &table, &size) &&
            entry_points[i].id < size && table[entry_points[i].id])
            *table[entry_points[i].id] = entry_points[i].function;
    }
    return 1;
}
