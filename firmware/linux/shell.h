/* Runs command lines where the initramfs has no /bin/sh. */
#pragma once

enum { LONGEST_LINE = 4096 };

/* Writes three texts, one after the other, on the console. */
void say(const char* first, const char* second, const char* third);

/* Runs a program to its end. Returns its status, or 128 plus the signal that ended it. */
int run_program(char* const* words);

/* Runs commands that are joined by ';', '&&' or new lines, and returns the last status. Sets `ended` at an `exit`. */
int run_line(const char* line, int* ended);

/* Calls `visit` for each entry of a folder but "." and "..". Returns 0 if it cannot be read. */
int for_each_entry(const char* folder, void (*visit)(const char* name, int type));

enum { ENTRY_FOLDER = 4, ENTRY_FILE = 8 };
