/* A small Heartbleed. The server echoes a heartbeat's payload, and believes the length that the heartbeat claims.
 *
 * A request is a line: "L" and a password to log in, or "H", two digits of length and a payload.
 * With -DMENDED, a heartbeat that claims more than it holds is refused.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct connection {
    char request[48];
    char session_key[32];
};

static void heartbeat(const char *request, size_t received)
{
    size_t claimed = (request[1] - '0') * 10 + (request[2] - '0');
#ifdef MENDED
    if (3 + claimed > received) {
        puts("refused");
        return;
    }
#endif
    char *reply = malloc(claimed + 1);
    memcpy(reply, request + 3, claimed);
    reply[claimed] = '\n';
    fwrite(reply, 1, claimed + 1, stdout);
    free(reply);
}

int main(void)
{
    struct connection *own = calloc(1, sizeof *own);
    strcpy(own->session_key, "key=6f1e0c55d2b7a948");
    while (fgets(own->request, sizeof own->request, stdin)) {
        if (own->request[0] == 'H')
            heartbeat(own->request, strlen(own->request));
        else
            puts("welcome");
        fflush(stdout);
    }
    return 0;
}
