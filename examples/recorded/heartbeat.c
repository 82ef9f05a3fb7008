/* A small Heartbleed. The server echoes a heartbeat's payload, and believes the length that the heartbeat claims.
 *
 * A record is a byte of size, and then "L" and a login, or "H", two bytes of claimed length, and a payload.
 * With -DMENDED, a heartbeat that claims more than it holds is dropped.
 */
#include <string.h>
#include <unistd.h>

static struct {
    unsigned char record[48];
    char session_key[24];
} connection = {.session_key = "key=6f1e0c55d2b7a948"};

static void heartbeat(const unsigned char *record, size_t size)
{
    static unsigned char reply[3 + 0xffff];
    size_t claimed = record[1] << 8 | record[2];
#ifdef MENDED
    if (3 + claimed > size)
        return;
#endif
    reply[0] = 'R';
    reply[1] = claimed >> 8;
    reply[2] = claimed;
    memcpy(reply + 3, record + 3, claimed);
    write(1, reply, 3 + claimed);
}

int main(void)
{
    unsigned char size;
    while (read(0, &size, 1) == 1 && size <= sizeof connection.record && read(0, connection.record, size) == size) {
        if (connection.record[0] == 'H')
            heartbeat(connection.record, size);
        else
            write(1, "welcome\n", 8);
    }
    return 0;
}
