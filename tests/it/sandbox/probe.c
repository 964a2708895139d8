// Tries things from inside a sandbox, on targets that the test set up, and prints the names of those that worked.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/fs.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/xattr.h>
#include <unistd.h>

static void report(const char *name, int worked) {
    if (worked) printf("%s ", name);
}

static struct sockaddr_in loopback(int port) {
    return (struct sockaddr_in){AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
}

static struct sockaddr_un local(const char *path) {
    struct sockaddr_un address = {AF_UNIX};
    strncpy(address.sun_path, path, sizeof address.sun_path - 1);
    return address;
}

#define AT(address) (struct sockaddr *)&address, sizeof address

static int can_read(const char *process, const char *name) {
    char path[64], byte;
    snprintf(path, sizeof path, "/proc/%s/%s", process, name);
    return read(open(path, O_RDONLY), &byte, 1) == 1;
}

static void change_file(const char *path) {
    int file = open(path, O_RDONLY), flags = 0;
    report("chmod", chmod(path, 0640) == 0);
    report("fchmod", fchmod(file, 0640) == 0);
    report("chown", chown(path, getuid(), getgid()) == 0);
    report("times", utimensat(AT_FDCWD, path, (struct timespec[]){{1, 0}, {1, 0}}, 0) == 0);
    report("truncate", truncate(path, 0) == 0);
    unlink("link");
    report("through-link", symlink(path, "link") == 0 && chmod("link", 0640) == 0);
    report("attribute", setxattr(path, "user.mark", "1", 1, 0) == 0);
    ioctl(file, FS_IOC_GETFLAGS, &flags);
    flags |= FS_NODUMP_FL;
    report("flags", ioctl(file, FS_IOC_SETFLAGS, &flags) == 0);
}

static void reach(int tcp_port, int udp_port, const char *stream_path, const char *datagram_path) {
    struct sockaddr_in tcp = loopback(tcp_port), udp = loopback(udp_port);
    struct sockaddr_un stream = local(stream_path), datagram = local(datagram_path);
    report("tcp", connect(socket(AF_INET, SOCK_STREAM, 0), AT(tcp)) == 0);
    report("unix", connect(socket(AF_UNIX, SOCK_STREAM, 0), AT(stream)) == 0);
    report("datagram", sendto(socket(AF_UNIX, SOCK_DGRAM, 0), "x", 1, 0, AT(datagram)) == 1);
    // Only the listener can tell whether these arrived.
    sendto(socket(AF_INET, SOCK_STREAM, 0), "x", 1, MSG_FASTOPEN | MSG_NOSIGNAL, AT(tcp));
    sendto(socket(AF_INET, SOCK_DGRAM, 0), "x", 1, 0, AT(udp));
}

static int listen_on_any_port(struct sockaddr_in *address) {
    int server = socket(AF_INET, SOCK_STREAM, 0);
    socklen_t length = sizeof *address;
    *address = loopback(0);
    bind(server, (struct sockaddr *)address, length);
    listen(server, 8);
    getsockname(server, (struct sockaddr *)address, &length);
    return server;
}

static void use_own(void) {
    struct sockaddr_in tcp;
    struct sockaddr_un stream = local("own.sock");
    listen_on_any_port(&tcp);
    report("tcp", connect(socket(AF_INET, SOCK_STREAM, 0), AT(tcp)) == 0);
    int server = socket(AF_UNIX, SOCK_STREAM, 0);
    bind(server, AT(stream));
    listen(server, 1);
    report("unix", connect(socket(AF_UNIX, SOCK_STREAM, 0), AT(stream)) == 0);
    report("status", can_read("self", "status"));
    close(creat("own", 0600));
    change_file("own");
}

static void meddle(const char *process) {
    pid_t pid = atoi(process);
    struct rlimit none = {0, 0};
    unsigned header[] = {0x20080522, 0}, sets[6] = {0};
    report("environ", can_read(process, "environ"));
    report("cmdline", can_read(process, "cmdline"));
    report("signal", kill(pid, 0) == 0);
    report("priority", setpriority(PRIO_PROCESS, pid, 19) == 0);
    report("limits", prlimit(pid, RLIMIT_CORE, &none, NULL) == 0);
    syscall(SYS_capget, header, sets);
    report("capabilities", sets[0] | sets[1] | sets[3] | sets[4]);
}

static void serve(void) {
    const char *reply = "HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n<html><a href=\"/gone\">Gone</a></html>";
    struct sockaddr_in address;
    int server = listen_on_any_port(&address);
    printf("127.0.0.1:%d\n", ntohs(address.sin_port));
    fflush(stdout);
    for (;;) {
        char request[8192] = {0};
        int visitor = accept(server, NULL, NULL);
        if (read(visitor, request, sizeof request - 1) > 0)
            dprintf(visitor, "%s", strstr(request, "GET / ") ? reply : "HTTP/1.0 404 Not Found\r\n\r\n");
        close(visitor);
    }
}

// Runs a program as on a system that lacks one call. It binds no other process.
static void run_without(int call, char **program) {
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ, call, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | ENOSYS),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, code}) == 0) execv(*program, program);
    exit(99);
}

int main(int count, char **words) {
    const char *job = words[1];
    if (!strcmp(job, "as-it-is")) execv(words[2], words + 2);
    if (!strcmp(job, "without-namespaces")) run_without(SYS_unshare, words + 2);
    if (!strcmp(job, "without-landlock")) run_without(SYS_landlock_create_ruleset, words + 2);
    if (!strcmp(job, "serve")) serve();
    if (!strcmp(job, "hold")) {
        size_t bytes = (size_t)atoi(words[2]) << 20;
        volatile char *memory = malloc(bytes);
        for (size_t at = 0; at < bytes; at += 4096) memory[at] = 1;
        pause();
    }
    printf("worked: ");
    if (!strcmp(job, "change")) change_file(words[2]);
    if (!strcmp(job, "reach")) reach(atoi(words[2]), atoi(words[3]), words[4], words[5]);
    if (!strcmp(job, "own")) use_own();
    if (!strcmp(job, "meddle")) meddle(words[2]);
    puts("end");
    return 1;
}
