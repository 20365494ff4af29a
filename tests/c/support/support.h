/* What the C test programs share. */
#ifndef TEST_SUPPORT_H
#define TEST_SUPPORT_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "playerthree.h"

/* The last failure. Pass &error to a call. */
extern p3_error *error;

#define CHECK(condition) ((condition) ? (void)0 : failed(__FILE__, __LINE__, #condition))
#define OK(call) CHECK((call) == P3_OK)

_Noreturn void failed(const char *file, int line, const char *what);
p3_str str(const char *text);
/* The string with a NUL at its end. Free it. */
char *c_string(p3_value string);
/* Valid until the next call. */
const char *json(p3_value value);
/* The bytes that a string of hex digits spells. Valid until the next call. */
p3_str unhex(p3_value hex);
void write_hex(p3_writer *reply, const char *key, p3_str bytes);
/* Free it. */
p3_doc *copy(p3_value value);
double now_micros(void);
/* After a failure, writes the member `error` as Node has it, and frees the last failure. */
void write_last_error(p3_writer *reply, p3_status status);

/* Answers each line of JSON on stdin with a line of JSON, whose members `answer` writes. */
int serve(void (*answer)(p3_value request, p3_writer *reply));

#endif
