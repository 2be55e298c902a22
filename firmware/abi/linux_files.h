/* The platform adds these files to an initramfs, and its init looks for them. Valid as C and C++. */
#pragma once

#define DLAVP_INIT_FILE "/dlavp-init"
#define DLAVP_COMMAND_FILE "/dlavp-command"
#define DLAVP_WORK_FOLDER "/work"
#define DLAVP_LONGEST_COMMAND 4000
