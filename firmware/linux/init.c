/* The first process, which the platform adds to any initramfs. It runs the scenario's command between the markers,
 * hands over what that left in out/, and ends the simulation with its status. */
#include "dlavp/firmware/abi/linux_files.h"
#include "dlavp/firmware/linux/shell.h"
#include "dlavp/firmware/linux/system_calls.h"
#include "dlavp/firmware/start/host.h"

_Static_assert(LONGEST_LINE > DLAVP_LONGEST_COMMAND, "a command fits into a line");

/* What the platform reads is static, so that its address fits the control device's 32 bits. */
static char path[LONGEST_LINE + 256] = DLAVP_WORK_FOLDER "/out";
static size_t path_length = sizeof DLAVP_WORK_FOLDER "/out" - 1;
static char buffer[1 << 14];

static void mount(const char* type, const char* folder) {
    system_call(SYS_mkdirat, AT_FDCWD, (long)folder, 0755);
    system_call(SYS_mount, (long)type, (long)folder, (long)type);
}

static void send_file(void) {
    const size_t prefix = sizeof DLAVP_WORK_FOLDER "/out";
    const long file = open_file(path, O_RDONLY);
    dlavp_call(DLAVP_SERVICE_FILE_BEGIN, (uintptr_t)(path + prefix), path_length - prefix, 0, 0);
    for (long count; (count = system_call(SYS_read, file, (long)buffer, sizeof buffer)) > 0;) {
        dlavp_call(DLAVP_SERVICE_FILE_BYTES, (uintptr_t)buffer, count, 0, 0);
    }
    system_call(SYS_close, file, 0, 0);
}

static void send_entry(const char* name, int type) {
    const size_t folder_length = path_length;
    if (folder_length >= LONGEST_LINE) dlavp_fault("the folders in out/ are nested too deeply");
    path[path_length++] = '/';
    while (*name != 0) path[path_length++] = *name++;
    path[path_length] = 0;
    if (type == ENTRY_FOLDER) for_each_entry(path, send_entry);
    if (type == ENTRY_FILE) send_file();
    path[path_length = folder_length] = 0;
}

/* The user's own terminal has already shown what was typed. */
static void stop_echo(void) {
    enum { TCGETS = 0x5401, TCSETS = 0x5402, LOCAL_FLAGS = 3, ECHO = 8 };
    uint32_t settings[16] = {0};
    system_call(SYS_ioctl, 0, TCGETS, (long)settings);
    settings[LOCAL_FLAGS] &= ~ECHO;
    system_call(SYS_ioctl, 0, TCSETS, (long)settings);
}

static int converse(void) {
    int status = 0;
    for (int ended = 0; !ended;) {
        say("# ", "", "");
        const long count = system_call(SYS_read, 0, (long)buffer, LONGEST_LINE - 1);
        if (count <= 0) break;
        buffer[count] = 0;
        status = run_line(buffer, &ended);
    }
    return status;
}

static int run(void) {
    const int has_shell = system_call(SYS_faccessat, AT_FDCWD, (long)"/bin/sh", 1) == 0;
    const long file = open_file(DLAVP_COMMAND_FILE, O_RDONLY);
    if (file < 0) {
        stop_echo();
        return has_shell ? run_program((char* const[]){"/bin/sh", NULL}) : converse();
    }
    system_call(SYS_read, file, (long)buffer, DLAVP_LONGEST_COMMAND);
    system_call(SYS_close, file, 0, 0);
    /* Nobody types, so a command that reads its input finds it empty. */
    system_call(SYS_dup3, open_file("/dev/null", O_RDONLY), 0, 0);
    int ended = 0;
    return has_shell ? run_program((char* const[]){"/bin/sh", "-c", buffer, NULL}) : run_line(buffer, &ended);
}

int start_process(void) {
    enum { TCSBRK = 0x5409 };
    mount("devtmpfs", "/dev");
    mount("proc", "/proc");
    mount("sysfs", "/sys");
    if (!map_physical(DLAVP_CONTROL_BASE, DLAVP_DEVICE_SIZE)) {
        say("init: cannot map /dev/mem; build the kernel with CONFIG_DEVMEM and CONFIG_DEVTMPFS\n", "", "");
        system_call(SYS_ioctl, 1, TCSBRK, 1);
        return 1;
    }
    system_call(SYS_chdir, (long)DLAVP_WORK_FOLDER, 0, 0);
    dlavp_call(DLAVP_SERVICE_COMMAND_START, 0, 0, 0, 0);
    const int status = run();
    dlavp_call(DLAVP_SERVICE_COMMAND_END, 0, 0, 0, 0);
    for_each_entry(path, send_entry);
    /* This waits until the console has all that was written. */
    system_call(SYS_ioctl, 1, TCSBRK, 1);
    dlavp_control(DLAVP_CONTROL_EXIT, status);
    return status;
}
