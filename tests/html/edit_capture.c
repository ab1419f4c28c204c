/* edit_capture FILE SQL: runs SQL on a capture and derives it again. A file that does not exist
 * starts as the capture of a program that did nothing. */
#include "tests/support/capture.h"

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    AUTO_CLOSE_DB sqlite3 *db = access(argv[1], F_OK) ? test_capture(argv[1], NULL) : NULL;
    CLEANUP(error_destroy_at) struct error *error = db ? NULL : db_open_writable(argv[1], &db);
    error = error ?: db_execute(db, argv[2]) ?: derive_all(db);
    if (error)
        fprintf(stderr, "%s\n", error->message);
    return error != NULL;
}
