/* Built twice, under two names of one length, so that both copies have the same addresses. */
__attribute__((visibility("default"))) void PLUGIN(void (*work)(const void *), const void *data);

void PLUGIN(void (*work)(const void *), const void *data) {
    work(data);
}
