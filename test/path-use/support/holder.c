// Holds a path in ways that Node cannot. It reads NUL-separated steps from stdin, which keeps the paths off its
// command line, prints "ready" and waits.
// `holder without-kcmp|without-fast-paths COMMAND...` instead runs a command with those calls forbidden.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static char script[1 << 16], *cursor = script, *step = "start";


static char *word(void) {
  char *found = cursor;
  cursor += strlen(cursor) + 1;
  return found;
}

static long must(long result) {
  if (result == -1) perror(step), exit(1);
  return result;
}

static void *idle(void *unused) {
  for (;;) pause();
  return unused;
}

static void start_thread(void *(*body)(void *)) {
  pthread_t thread;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 1 << 18);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  must((errno = pthread_create(&thread, &attributes, body, NULL)) ? -1 : 0);
}

static void ready(void) { must(write(1, "ready\n", 6)); }

// As the segments of a library lie: side by side, each with other permissions than the last, and ending in its data.
static void map(const char *path, int count) {
  int file = must(open(path, O_RDONLY));
  char *start = (char *)must((long)mmap(NULL, count * getpagesize(), PROT_READ, MAP_PRIVATE, file, 0));
  for (long page = 1; page < count; page += 2) must(mprotect(start + page * getpagesize(), 1, PROT_NONE));
  if (count > 1) must(mprotect(start + (count - 1L) * getpagesize(), 1, PROT_READ | PROT_WRITE));
  close(file);
}

static void bind_socket(const char *path) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  strncpy(address.sun_path, path, sizeof address.sun_path - 1);
  must(bind(must(socket(AF_UNIX, SOCK_STREAM, 0)), (struct sockaddr *)&address, sizeof address));
}

static void descend_past_path_max(void) {
  char name[251] = {0};
  memset(name, 'd', 250);
  for (int level = 0; level < 20; level++) mkdir(name, 0755), must(chdir(name));
}

// Nobody reads its requests, so every look-up in it waits until this process ends.
static void mount_dead_server(const char *path) {
  char options[80];
  sprintf(options, "fd=%ld,rootmode=40000,user_id=0,group_id=0", must(open("/dev/fuse", O_RDWR)));
  must(mount("none", path, "fuse", 0, options));
}

static void *hop_threads(void *unused) {
  usleep(300);
  start_thread(hop_threads);
  return unused;
}

// Keeps to the rate on average, however late it is woken.
static void churn(long per_second) {
  struct timespec next;
  signal(SIGCHLD, SIG_IGN);
  for (clock_gettime(CLOCK_MONOTONIC, &next);; clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL)) {
    if (fork() == 0) usleep(5000), _exit(0);
    next.tv_nsec += 1000000000 / per_second;
    next.tv_sec += next.tv_nsec / 1000000000;
    next.tv_nsec %= 1000000000;
  }
}

// The first process stays, and reports once all of its copies have taken the remaining steps.
static void copy(int count) {
  int channel[2];
  char line[6];
  must(pipe(channel));
  for (int index = 0; index < count; index++) {
    if (must(fork()) == 0) {
      dup2(channel[1], 1), close(channel[0]), close(channel[1]);
      return;
    }
    must(read(channel[0], line, sizeof line));
  }
  ready(), idle(NULL);
}

#define IS(name) (strcmp(step, name) == 0)

static void *run(void *unused) {
  while (*(step = word())) {
    char *first = strchr(step, ':') ? word() : NULL;
    if (IS("chdir:")) must(chdir(first));
    else if (IS("chroot:")) must(chroot(first));
    else if (IS("open:")) must(open(first, O_RDONLY));
    else if (IS("open-path:")) must(open(first, O_PATH));
    else if (IS("create:")) must(open(first, O_RDWR | O_CREAT, 0644));
    else if (IS("create-unnamed:")) must(open(first, O_RDWR | O_TMPFILE, 0644));
    else if (IS("unlink:")) must(unlink(first));
    else if (IS("map:")) map(first, 1);
    else if (IS("map-times:")) map(word(), atoi(first));
    else if (IS("open-times:")) for (int count = atoi(first), file = must(open(word(), O_RDONLY)); --count;) must(dup(file));
    else if (IS("socket:")) bind_socket(first);
    else if (IS("descend")) descend_past_path_max();
    else if (IS("name:")) must(prctl(PR_SET_NAME, first));
    else if (IS("undumpable")) must(prctl(PR_SET_DUMPABLE, 0));
    else if (IS("uids:")) { int effective = atoi(word()); must(setresuid(atoi(first), effective, effective)); }
    else if (IS("own-cwd")) must(unshare(CLONE_FS));
    else if (IS("own-descriptors")) must(unshare(CLONE_FILES));
    else if (IS("own-mounts")) must(unshare(CLONE_NEWNS));
    else if (IS("own-network")) must(unshare(CLONE_NEWNET));
    else if (IS("own-users")) must(unshare(CLONE_NEWUSER));
    else if (IS("bind:")) must(mount(first, word(), NULL, MS_BIND, NULL));
    else if (IS("tmpfs:")) must(mount("none", first, "tmpfs", 0, NULL));
    else if (IS("overlay:")) must(mount("none", word(), "overlay", 0, first));
    else if (IS("dead-server:")) mount_dead_server(first);
    else if (IS("detach:")) must(umount2(first, MNT_DETACH));
    else if (IS("threads:")) for (int count = atoi(first); count--;) start_thread(idle);
    else if (IS("in-thread")) start_thread(run), idle(NULL);
    else if (IS("in-last-thread")) start_thread(run), syscall(SYS_exit, 0);
    else if (IS("copies:")) copy(atoi(first));
    else if (IS("zombie-in:")) {
      siginfo_t ended;
      if (must(fork()) == 0) _exit(chdir(first));
      must(waitid(P_ALL, 0, &ended, WEXITED | WNOWAIT));
    }
    else if (IS("keep-forking:")) for (ready();; usleep(atoi(first))) { if (fork() > 0) _exit(0); }
    else if (IS("keep-hopping")) ready(), hop_threads(NULL), syscall(SYS_exit, 0);
    else if (IS("churn:")) ready(), churn(atol(first));
    else errno = EINVAL, must(-1);
  }
  ready();
  return idle(unused);
}

// Written out, since the kernel's headers may not be installed.
static void forbid(int also_map_query) {
  struct { unsigned short code; unsigned char if_true, if_false; unsigned value; } filter[] = {
    {0x20, 0, 0, 0},                                // Load the number of the call.
    {0x15, 3, 0, SYS_kcmp},                         // Refuse kcmp, as Docker does.
    {0x15, 0, 3, also_map_query ? SYS_ioctl : -1U}, // Of an ioctl,
    {0x20, 0, 0, 24},                               // load the request,
    {0x15, 0, 1, 0xc0686611},                       // and refuse PROCMAP_QUERY.
    {0x06, 0, 0, 0x00050000 | EPERM},
    {0x06, 0, 0, 0x7fff0000},
  };
  struct { unsigned short length; void *filter; } program = {sizeof filter / sizeof *filter, filter};
  must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
  must(prctl(PR_SET_SECCOMP, 2, &program));
  must(syscall(SYS_kcmp, getpid(), getpid(), 2, 0, 0) == -1 && errno == EPERM ? 0 : -1);
  must(syscall(SYS_ioctl, -1, 0xc0686611, 0) == -1 && errno == (also_map_query ? EPERM : EBADF) ? 0 : -1);
}

int main(int count, char **arguments) {
  struct rlimit files;
  if (count > 2) forbid(strcmp(arguments[1], "without-fast-paths") == 0), must(execvp(arguments[2], arguments + 2));
  getrlimit(RLIMIT_NOFILE, &files), files.rlim_cur = files.rlim_max, setrlimit(RLIMIT_NOFILE, &files);
  for (long length = 0, more; (more = must(read(0, script + length, sizeof script - 2 - length)));) length += more;
  run(NULL);
}
