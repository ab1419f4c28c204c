/* Built twice, under two names of one length, so that both copies have the same addresses. Their
 * frames differ in size. */
__attribute__((visibility("default"))) void PLUGIN(void (*work)(const void *), const void *data);

void PLUGIN(void (*work)(const void *), const void *data) {
    volatile char frame[FRAME_BYTES];
    frame[0] = 0;
    work(data);
    (void)frame[0];
}
