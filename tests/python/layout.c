/* Holds the table of offsets against the headers of one installed CPython. */
#define Py_BUILD_CORE
#include <Python.h>
#include <frameobject.h>
#if PY_MINOR_VERSION > 10
#include <internal/pycore_frame.h>
#endif

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "inject/python_layout.h"

#define CHECK(field, type, member) assert_int_equal(layout->field, offsetof(type, member))

static void offsets_match(void **state) {
    (void)state;
    const struct python_layout *layout = python_layout_find(PY_MAJOR_VERSION, PY_MINOR_VERSION);
    assert_non_null(layout);
    CHECK(thread_next, PyThreadState, next);
    CHECK(thread_id, PyThreadState, id);
    CHECK(code_file, PyCodeObject, co_filename);
    CHECK(code_name, PyCodeObject, co_name);
    CHECK(code_first_line, PyCodeObject, co_firstlineno);
    CHECK(code_line_table, PyCodeObject, co_linetable);
    assert_in_range(layout->code_instructions, 0, PYTHON_FIELD_BYTES);
    assert_int_equal(layout->ascii_text, sizeof(PyASCIIObject));
    assert_int_equal(layout->wide_text, sizeof(PyCompactUnicodeObject));
#if PY_MINOR_VERSION == 10
    CHECK(thread_frame, PyThreadState, frame);
    CHECK(frame_code, PyFrameObject, f_code);
    CHECK(frame_previous, PyFrameObject, f_back);
    CHECK(frame_instruction, PyFrameObject, f_lasti);
#elif PY_MINOR_VERSION < 13
    CHECK(thread_frame, PyThreadState, cframe);
    CHECK(cframe_frame, _PyCFrame, current_frame);
    CHECK(frame_code, _PyInterpreterFrame, f_code);
    CHECK(frame_instruction, _PyInterpreterFrame, prev_instr);
#else
    CHECK(thread_frame, PyThreadState, current_frame);
    CHECK(frame_code, _PyInterpreterFrame, f_executable);
    CHECK(frame_instruction, _PyInterpreterFrame, instr_ptr);
#endif
#if PY_MINOR_VERSION > 10
    CHECK(frame_previous, _PyInterpreterFrame, previous);
    CHECK(code_first_traceable, PyCodeObject, _co_firsttraceable);
    CHECK(code_instructions, PyCodeObject, co_code_adaptive);
#endif
#if PY_MINOR_VERSION > 11
    CHECK(frame_owner, _PyInterpreterFrame, owner);
    CHECK(code_version, PyCodeObject, co_version);
    assert_int_equal(PYTHON_OWNED_BY_C_STACK, FRAME_OWNED_BY_CSTACK);
#endif
}

static void constants_match(void **state) {
    (void)state;
    assert_int_equal(PYTHON_OBJECT_LENGTH, offsetof(PyASCIIObject, length));
    assert_int_equal(PYTHON_OBJECT_LENGTH, offsetof(PyVarObject, ob_size));
    assert_int_equal(PYTHON_STRING_HASH, offsetof(PyASCIIObject, hash));
    assert_int_equal(PYTHON_BYTES_DATA, offsetof(PyBytesObject, ob_sval));
    assert_int_equal(PYTHON_INSTRUCTION_BYTES, sizeof(_Py_CODEUNIT));
    PyASCIIObject string = {.state = {.kind = 4, .compact = 1, .ascii = 1}};
    assert_int_equal(((const uint8_t *)&string)[PYTHON_STRING_STATE],
                     4 << PYTHON_STATE_WIDTH_SHIFT | PYTHON_STATE_COMPACT | PYTHON_STATE_ASCII);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(offsets_match),
                                       cmocka_unit_test(constants_match)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
