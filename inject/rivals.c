/* A client that links to CUPTI, as torch.profiler does, copes with being refused. One that looks
 * its functions up, as Proton does, may raise an error instead, and may have loaded a second copy
 * of CUPTI. That kind is given functions that do nothing, and succeed. */
#include "inject/rivals.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <stdatomic.h>
#include <string.h>

#include "gpu/cupti.h"
#include "inject/nvtx.h"
#include "inject/recording.h"
#include "inject/spool.h"

#define EXPORTED __attribute__((visibility("default")))
/* The sanitizers call dlsym before they have started. */
#define UNCHECKED __attribute__((no_sanitize("address", "thread", "undefined")))

static bool shut_out;

void rivals_shut_out(void) {
    shut_out = true;
}

static void tell(void) {
    static atomic_bool told;
    if (recording_is_ours() && !atomic_exchange(&told, true))
        spool_notice(false,
                     "The program tried to use CUPTI itself, as torch.profiler and Proton do. "
                     "CUPTI serves one profiler, and gpuprof came first: the program's own "
                     "profile has no GPU data.");
}

/* What the caller would have been linked to. Its CUPTI need not be in the global scope. */
static void *find_hidden(const char *name, const void *caller, const void *ours) {
    void *next = dlsym(RTLD_NEXT, name);
    Dl_info file;
    if (next || !dladdr(caller, &file))
        return next;
    void *library = dlopen(file.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        return NULL;
    next = dlsym(library, name);
    dlclose(library);
    return next == ours ? NULL : next;
}

#define SUBSCRIBE(name, ...)                                                        \
    if (shut_out) {                                                                 \
        tell();                                                                     \
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;                      \
    }                                                                               \
    __typeof__(name) *real = find_hidden(#name, __builtin_return_address(0), name); \
    return real ? real(__VA_ARGS__) : CUPTI_ERROR_NOT_INITIALIZED

EXPORTED CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback,
                                    void *data) {
    SUBSCRIBE(cuptiSubscribe, handle, callback, data);
}

#if CUPTI_API_VERSION >= 130000
EXPORTED CUptiResult cuptiSubscribe_v2(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback,
                                       void *data, CUpti_SubscriberParams *params) {
    SUBSCRIBE(cuptiSubscribe_v2, handle, callback, data, params);
}
#endif

#if defined(__x86_64__)

static CUptiResult do_nothing(void) {
    return CUPTI_SUCCESS;
}

static CUptiResult pretend_to_subscribe(CUpti_SubscriberHandle *handle) {
    tell();
    if (handle)
        *handle = (CUpti_SubscriberHandle)&shut_out;
    return CUPTI_SUCCESS;
}

/* Stands for dlsym. NULL for a name that is none of our business. */
static void *find_stand_in(void *library, const char *name) {
    static const char controls[] =
        "cupti@(Unsubscribe|Enable*|Finalize|PCSampling*|SetThreadIdType|"
        "Activity@(Register|Enable|Disable|Flush|Set|Configure|Push|Pop)*)";
    (void)library;
    if (fnmatch("cuptiSubscribe*", name, 0) == 0)
        return pretend_to_subscribe;
    /* Such clients also point NVTX at their CUPTI. */
    if (strcmp(name, "InitializeInjectionNvtx2") == 0)
        return InitializeInjectionNvtx2;
    return fnmatch(controls, name, FNM_EXTMATCH) == 0 ? do_nothing : NULL;
}

/* Returns the function that is to do the look-up. Not static: link-time optimisation may put it in
 * another object than the assembly that calls it. */
__attribute__((used)) void *choose_dlsym(void *library, const char *name);
UNCHECKED void *choose_dlsym(void *library, const char *name) {
    static void *real;
    if (shut_out && name && find_stand_in(library, name))
        return find_stand_in;
    return real ?: (real = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34"));
}

/* It jumps, because what dlsym finds depends on who called it. */
__asm__(".pushsection .text\n"
        ".globl dlsym\n"
        ".type dlsym, @function\n"
        "dlsym:\n"
        ".cfi_startproc\n"
        "    endbr64\n"
        "    sub $24, %rsp\n"
        ".cfi_adjust_cfa_offset 24\n"
        "    mov %rdi, (%rsp)\n"
        "    mov %rsi, 8(%rsp)\n"
        "    call choose_dlsym\n"
        "    mov (%rsp), %rdi\n"
        "    mov 8(%rsp), %rsi\n"
        "    add $24, %rsp\n"
        ".cfi_adjust_cfa_offset -24\n"
        "    jmp *%rax\n"
        ".cfi_endproc\n"
        ".size dlsym, . - dlsym\n"
        ".popsection\n");

#endif
