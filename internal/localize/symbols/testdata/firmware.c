/* gcc -m32 -g -O0 -nostdlib -static -fno-pie -fdebug-prefix-map=$PWD=. -Wl,-N,-Tdata=0x20000000,--build-id=none -o firmware.elf firmware.c */
typedef struct {
    unsigned short id;
    signed char level;
    unsigned char ready : 1, lost : 1;
    float samples[2];
} message;

extern message queue[3];
message queue[3];
volatile short grid[2][3] = {{1}};
enum { IDLE, BUSY } state;
union { unsigned word; unsigned char bytes[4]; } both;
const int limit = 7;

void _start(void) {
    static unsigned ticks;
    ticks++;
}
