#include "dlavp/firmware/linux/shell.h"

#include "dlavp/firmware/linux/system_calls.h"
#include "dlavp/firmware/start/host.h"

enum { MOST_WORDS = 256, NOT_FOUND = 127, MISUSED = 2 };

static size_t length_of(const char* text) {
    size_t length = 0;
    while (text[length] != 0) ++length;
    return length;
}

static int same(const char* a, const char* b) {
    return length_of(a) == length_of(b) && memcmp(a, b, length_of(a)) == 0;
}

static int is_one_of(char letter, const char* letters) {
    while (*letters != 0 && *letters != letter) ++letters;
    return *letters != 0;
}

void say(const char* first, const char* second, const char* third) {
    const char* texts[] = {first, second, third};
    for (int i = 0; i < 3; ++i) system_call(SYS_write, 1, (long)texts[i], length_of(texts[i]));
}

int for_each_entry(const char* folder, void (*visit)(const char* name, int type)) {
    enum { LENGTH_AT = 16, TYPE_AT = 18, NAME_AT = 19 };
    const long file = open_file(folder, O_RDONLY);
    _Alignas(8) char records[1024];
    long bytes;
    while ((bytes = system_call(SYS_getdents64, file, (long)records, sizeof records)) > 0) {
        uint16_t length;
        for (const char* record = records; record < records + bytes; record += length) {
            memcpy(&length, record + LENGTH_AT, sizeof length);
            if (!same(record + NAME_AT, ".") && !same(record + NAME_AT, "..")) visit(record + NAME_AT, record[TYPE_AT]);
        }
    }
    system_call(SYS_close, file, 0, 0);
    return bytes == 0;
}

static void become(char* const* words) {
    static const char* const environment[] = {"PATH=/bin:/sbin:/usr/bin:/usr/sbin", "HOME=/work", NULL};
    static const char* const folders[] = {"", "/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/"};
    static char path[LONGEST_LINE + 16];
    for (size_t i = 0; i < sizeof folders / sizeof *folders; ++i) {
        memcpy(path, folders[i], length_of(folders[i]));
        memcpy(path + length_of(folders[i]), words[0], length_of(words[0]) + 1);
        system_call(SYS_execve, (long)path, (long)words, (long)environment);
    }
    say("cannot run '", words[0],
        "': it must be in 'files' or the initramfs, executable, and built for riscv64 Linux with libraries that are "
        "there\n");
    system_call(SYS_exit, NOT_FOUND, 0, 0);
}

int run_program(char* const* words) {
    const long signal_on_exit = 17;
    const long child = system_call(SYS_clone, signal_on_exit, 0, 0);
    if (child == 0) become(words);
    int status = 0;
    /* Orphans come to init too. */
    for (long ended = 0; ended != child && ended >= 0;) ended = system_call(SYS_wait4, -1, (long)&status, 0);
    if (child < 0) return NOT_FOUND;
    return status % 128 != 0 ? 128 + status % 128 : status >> 8 & 0xff;
}

static void list_entry(const char* name, int type) { say(name, type == ENTRY_FOLDER ? "/" : "", "\n"); }

static int print_file(const char* path) {
    const long file = open_file(path, O_RDONLY);
    char bytes[1024];
    long count;
    while ((count = system_call(SYS_read, file, (long)bytes, sizeof bytes)) > 0)
        system_call(SYS_write, 1, (long)bytes, count);
    system_call(SYS_close, file, 0, 0);
    return count == 0;
}

static int insert_module(const char* path, const char* parameters) {
    const long file = open_file(path, O_RDONLY);
    const long result = system_call(SYS_finit_module, file, (long)parameters, 0);
    system_call(SYS_close, file, 0, 0);
    return result == 0;
}

static int run_command(char* const* words, int count, int last_status, int* ended) {
    const char* operand = count > 1 ? words[1] : ".";
    int done;
    if (same(words[0], "exit")) {
        *ended = 1;
        int status = count > 1 ? 0 : last_status;
        for (; *operand >= '0' && *operand <= '9'; ++operand) status = (10 * status + *operand - '0') % 256;
        return status;
    }
    if (same(words[0], "cd") && count == 2) {
        done = system_call(SYS_chdir, (long)operand, 0, 0) == 0;
    } else if (same(words[0], "ls") && count <= 2) {
        done = for_each_entry(operand, list_entry);
    } else if (same(words[0], "cat") && count == 2) {
        done = print_file(operand);
    } else if (same(words[0], "insmod") && (count == 2 || count == 3)) {
        done = insert_module(operand, count == 3 ? words[2] : "");
    } else {
        return run_program(words);
    }
    if (!done) say("the command failed on '", operand, "'\n");
    return !done;
}

/* Copies a word without its quotes. Returns what follows it, or NULL if only a real shell could read it. */
static const char* read_word(const char* next, char** text) {
    char quote = 0;
    for (; *next != 0 && (quote != 0 || !is_one_of(*next, " \t\n;&")); ++next) {
        if (is_one_of(*next, quote == 0 ? "|<>$*?`()\\" : quote == '"' ? "$`\\" : "")) return NULL;
        if (quote == 0 ? is_one_of(*next, "'\"") : *next == quote) {
            quote = quote == 0 ? *next : 0;
        } else {
            *(*text)++ = *next;
        }
    }
    *(*text)++ = 0;
    return quote == 0 ? next : NULL;
}

int run_line(const char* line, int* ended) {
    static char text[LONGEST_LINE + 1];
    char* words[MOST_WORDS + 1];
    char* room = text;
    int count = 0, status = 0, needs_success = 0;
    while (!*ended) {
        while (is_one_of(*line, " \t")) ++line;
        const int joined = line[0] == '&' && line[1] == '&';
        if (*line == 0 || joined || is_one_of(*line, ";\n")) {
            words[count] = NULL;
            if (count != 0 && (!needs_success || status == 0)) status = run_command(words, count, status, ended);
            if (*line == 0) break;
            if (count != 0) needs_success = joined;
            count = 0;
            room = text;
            line += joined ? 2 : 1;
            continue;
        }
        words[count++] = room;
        line = *line == '&' || count == MOST_WORDS ? NULL : read_word(line, &room);
        if (line != NULL) continue;
        say("without /bin/sh in the initramfs, a command has only words, quotes, ';' and '&&'\n", "", "");
        return MISUSED;
    }
    return status;
}
