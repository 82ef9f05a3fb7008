#!/bin/sh
# Record the heartbeat server again, as it is and mended:  ./run examples/recorded/record.sh
set -eu
cd "$(dirname "$0")"
trap 'rm -f server' EXIT

record() {
    gcc -g -O1 -w -fno-inline -fno-builtin -fno-stack-protector -U_FORTIFY_SOURCE -static -nostdlib "$2" heartbeat.c bare.c -o server
    # A login, an honest heartbeat, and one that holds 4 bytes and claims 65.
    printf '\034Lalice:correct horse battery\007H\000\004ping\007H\000\101bird' | elench cgc record --out "$1" -- ./server | cat -v
}

record heartbleed -UMENDED
record heartbleed-mended -DMENDED
