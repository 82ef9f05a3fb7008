/* Ways to answer. The first argument picks one. A request is a type, a big-endian length of two bytes, and a payload. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#define IS(name) (!strcmp(argv[1], name))

static struct {
    unsigned char request[32];
    char secret[70000];
} state = {.secret = "top secret"};
static char reply[70000];

int main(int argc, char **argv)
{
    unsigned char *request = state.request, *payload = request + 3;
    ssize_t size;
    /* A pipe joins requests, so the second argument says how long each is. */
    for (char *sizes = argv[2]; (size = read(0, request, strtol(sizes, &sizes, 10) ?: 32)) > 0;) {
        size_t claimed = request[1] << 8 | request[2], held = size - 3;
        if (IS("memcpy")) {
            char *own = malloc(claimed + 19);
            memcpy(own, request, 3);
            memcpy(own + 3, payload, claimed);
            memset(own + 3 + claimed, 'p', 16);
            write(1, own, claimed + 19);
        }
        if (IS("direct"))
            write(1, payload, claimed);
        if (IS("writev"))
            writev(1, (struct iovec[]){{"> ", 2}, {payload, claimed}}, 2);
        if (IS("loop")) {
            for (size_t at = 0; at < claimed; at++)
                ((volatile char *)reply)[at] = payload[at] ^ 0x20;
            write(1, reply, claimed);
        }
        if (IS("putchar"))
            for (size_t at = 0; at < claimed; at++)
                putchar(payload[at]);
        if (IS("fwrite"))
            fwrite(payload, 1, claimed, stdout);
        if (IS("string"))
            printf("Hello, %s!\n", payload);
        if (IS("template")) {
            static char form[] = "Dear XX, welcome";
            memcpy(form + 5, payload, 2);
            puts(form);
            fflush(stdout);
        }
        if (IS("bytewise"))
            for (size_t at = 0; at < claimed; at++)
                write(1, payload + at, 1);
        if (IS("record"))
            write(1, memcpy(reply, payload, claimed), 64);
        if (IS("apart"))
            write(1, state.secret + read(0, state.secret, 100), claimed);
        if (IS("connections")) {
            int pair[2];
            socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
            write(pair[0], request, size);
            read(pair[1], reply, 64);
            write(pair[1], reply + 3, reply[2]);
            close(pair[0]);
            close(pair[1]);
        }
        if (IS("swapped")) {
            for (size_t at = 0; at + 1 < size; at += 2) {
                unsigned char kept = request[at];
                ((volatile unsigned char *)request)[at] = request[at + 1];
                request[at + 1] = kept;
            }
            write(1, request, size);
        }
        if (IS("trailer")) {
            static char framed[] = ".....\r\n\r\n";
            write(1, memcpy(framed + 5 - claimed, payload, claimed), claimed + 4);
        }
        if (IS("dots")) {
            static char field[] = "................";
            puts(memcpy(field, payload, held));
        }
        if (IS("fixed"))
            write(1, request, 32);
        if (IS("echo"))
            write(1, request, size);
        if (IS("newline")) {
            request[size] = '\n';
            write(1, payload, held + 1);
        }
        if (IS("padded")) {
            memset(reply, 0, 64);
            memcpy(reply, payload, held);
            write(1, reply, 64);
        }
        if (IS("zeros"))
            write(1, memcpy(reply, payload, claimed), claimed + 16);
        if (IS("printf")) {
            request[size] = 0;
            printf("%s has %zu bytes, and claims %zu\n", payload, held, claimed);
            fflush(stdout);
        }
        if (IS("remember")) {
            write(1, reply, strlen(reply) ?: 1);
            memcpy(reply, payload, held);
        }
    }
    return 0;
}
