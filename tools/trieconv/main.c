#include "commands.h"
#include "console.h"
#include "help.h"
#include "options.h"

#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static const struct command *find_command(const char *name) {
    for (const struct command *const *command = commands; *command != NULL; command++)
        if (strcmp((*command)->name, name) == 0)
            return *command;
    return NULL;
}

/* Whether `word` is the name, after any dashes. */
static bool is_word(const char *word, const char *name) {
    return strcmp(word + strspn(word, "-"), name) == 0;
}

/* Every log stays open for the whole run. */
static void allow_many_open_files(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

/* A file that took the number of a closed stream would get its text. The stand-in can be neither
 * read nor written, and a recorded program does not inherit it. */
static void fill_closed_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", O_PATH | O_CLOEXEC);
}

static int finish_printing(void) {
    if (fflush(stdout) == 0)
        return STATUS_DONE;
    perror("trieconv: standard output");
    return STATUS_FAILED;
}

static int report(const struct command *command, const struct tc_error *err) {
    if (err->code == TC_CLOSED)
        return STATUS_DONE;
    print_message(err->text);
    if (err->code != TC_INVALID)
        return STATUS_FAILED;
    fprintf(stderr, "Try 'trieconv %s%s--help'.\n", command != NULL ? command->name : "",
            command != NULL ? " " : "");
    return STATUS_USAGE;
}

static int run_command(const struct command *command, int argc, char **argv) {
    struct request request = {.command = command, .options = command->defaults};
    struct tc_error err;
    if (parse_command_line(argc, argv, &request, &err) != TC_OK)
        return report(command, &err);
    if (request.help) {
        print_command_help(command);
        return finish_printing();
    }
    if (!command->runs_program) /* which would inherit the limit */
        allow_many_open_files();
    return command->run(&request, &err) == TC_OK ? STATUS_DONE : report(command, &err);
}

int main(int argc, char **argv) {
    fill_closed_streams();
    if (argc < 2) {
        print_overview(commands, stderr);
        return STATUS_USAGE;
    }
    const struct command *command = find_command(argv[1]);
    if (command != NULL)
        return run_command(command, argc - 1, argv + 1);
    if (is_word(argv[1], "version")) {
        puts("trieconv " TC_VERSION);
    } else if (is_word(argv[1], "help") || is_word(argv[1], "h")) {
        command = argc > 2 ? find_command(argv[2]) : NULL;
        if (command != NULL)
            print_command_help(command);
        else
            print_overview(commands, stdout);
    } else {
        struct tc_error err;
        tc_error_set(&err, TC_INVALID, "no command '%s'", argv[1]);
        return report(NULL, &err);
    }
    return finish_printing();
}
