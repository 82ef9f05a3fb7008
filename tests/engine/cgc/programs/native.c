/* Ways to fail under Linux. The first argument picks one. Most put input bytes 40 on over a function pointer. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <termios.h>
#include <unistd.h>

#define IS(name) (!strcmp(argv[1], name))

static struct {
    char name[40];
    void (*volatile handler)(void);
    char rest[9000];
} box;
static char line[9000];
static volatile int ticks;
static jmp_buf back;

static void fine(void) {}
static void tick(int number) { ticks += number; }
static void *idle(void *given) { return given; }
static void leave(void) { longjmp(back, 1); }
static int by_byte(const void *one, const void *other) { return *(const char *)one - *(const char *)other; }

__attribute__((noinline)) static int smash(const char *given, size_t size)
{
    char local[32];
    memcpy(local, given, size);
    __asm__ volatile("" : : "r"(local) : "memory");
    return local[0];
}

__attribute__((noinline)) static int finish(void (*volatile *kept)(void))
{
    (*kept)();
    return 8;
}

int main(int argc, char **argv)
{
    char *volatile target = box.name;
    int pair[2];
    box.handler = fine;
    if (IS("fgets")) {
        fgets(line, sizeof line, stdin);
        strcpy(target, line);
    } else if (IS("scanf")) {
        scanf("%s", target);
    } else if (IS("getchar")) {
        for (int each; (each = getchar()) != EOF;)
            *target++ = each;
    } else if (IS("readv")) {
        struct iovec parts[] = {{line, 7}, {target + 7, 100}};
        readv(0, parts, 2);
    } else if (IS("file")) {
        FILE *file = fopen(argv[2], "rb");
        fseek(file, 10, SEEK_SET);
        fread(target + 10, 1, 100, file);
    } else if (IS("mmap")) {
        memcpy(target, mmap(0, 4096, PROT_READ, MAP_PRIVATE, open(argv[2], O_RDONLY), 0), 20 * argc);
    } else if (IS("files")) {
        for (int at = 0; at < 2; at++) {
            int file = open(argv[2 + at], O_RDONLY);
            read(file, target + 40 + 4 * at, 4);
            close(file);
        }
    } else if (IS("inherited")) {
        write(1, "no LC_CTYPE", getenv("LC_CTYPE") ? 0 : 11);
        read(atoi(argv[2]), target, 64);
    } else if (IS("raw")) {
        struct termios modes;
        tcgetattr(0, &modes);
        modes.c_lflag &= ~ECHO;
        tcsetattr(0, TCSANOW, &modes);
        fork();
    } else if (IS("pause")) {
        pause();
    } else {
        ssize_t size = read(0, line, sizeof line - 1);
        if (IS("memcpy"))
            memcpy(target, line, size);
        if (IS("late"))
            return finish(memcpy(argc > 2 ? malloc(200000) : target, line, size));
        if (IS("memmove"))
            memmove(target, memcpy(target + 3, line, size), size);
        if (IS("strcpy"))
            strcpy(target, line);
        if (IS("strncpy"))
            strncpy(target, line, size + 20);
        if (IS("strcat"))
            strcat(target, strdup(line));
        if (IS("sprintf"))
            sprintf(target, "%s!", line);
        if (IS("realloc")) {
            char *block = memcpy(malloc(200000), line, size);
            memcpy(target, realloc(block, 9000000), size);
        }
        if (IS("socket") || IS("recvmsg")) {
            struct iovec part = {target, 100};
            struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
            socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
            send(pair[0], line, size, 0);
            recv(pair[1], line, 5, MSG_PEEK);
            IS("socket") ? recv(pair[1], target, 100, 0) : recvmsg(pair[1], &message, 0);
        }
        if (IS("signal")) {
            signal(SIGUSR1, tick);
            raise(SIGUSR1);
            raise(SIGWINCH);
            memcpy(target, line, size);
        }
        if (IS("timer")) {
            struct itimerval soon = {.it_value = {0, 20000}};
            signal(SIGALRM, tick);
            setitimer(ITIMER_REAL, &soon, 0);
            while (!ticks)
                usleep(100000);
            memcpy(target, line, size);
        }
        if (IS("longjmp")) {
            if (!setjmp(back))
                leave();
            memcpy(target, line, size);
        }
        if (IS("fstat")) {
            memcpy(target, line, size);
            fstat(0, (struct stat *)target);
        }
        if (IS("table"))
            for (int at = 0; at < 48; at++)
                target[at] = "0123456789abcdef"[line[at] & 15];
        if (IS("code")) {
            void *page = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            box.handler = memcpy(page, line, size);
        }
        if (IS("length")) {
            char *pages = mmap(0, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            munmap(pages + 4096, 4096);
            for (int at = 0; at < *(unsigned short *)(line + 4); at++)
                pages[4090 + at] = 0;
        }
        if (IS("handled")) {
            signal(SIGTRAP, tick);
            raise(SIGTRAP);
        }
        if (IS("sort"))
            qsort(line, 12, 1, by_byte);
        if (IS("stack"))
            return smash(line, size) + 1;
        if (IS("pointer"))
            return **(volatile char **)(line + 8);
        if (IS("divide"))
            return 100 / (line[3] - line[5] + 2);
        if (IS("argument"))
            strcpy(target, argv[2]);
        if (IS("abort"))
            abort();
        if (IS("trap"))
            __asm__("int3");
        if (IS("thread"))
            pthread_create(&(pthread_t){0}, 0, idle, 0);
        if (IS("fork"))
            fork();
        if (IS("exec"))
            execv(argv[0], (char *[]){argv[0], "nothing", 0});
        while (IS("loop"))
            ticks++;
    }
    box.handler();
    return 7;
}
