/* A name that is too long is copied over the function pointer that follows it. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct visitor {
    char name[24];
    void (*greet)(const char *);
};

static void hello(const char *name)
{
    printf("Hello, %.24s\n", name);
}

int main(void)
{
    char line[128];
    struct visitor visitor = {"", hello};
    ssize_t count = read(0, line, sizeof line);
    if (count < 0)
        return 1;
    memcpy(visitor.name, line, count);
    visitor.greet(visitor.name);
    return 0;
}
