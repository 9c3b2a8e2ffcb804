/* The values that types_test.go expects. build.sh compiles this file in several ways. */
typedef unsigned char u8;
typedef enum { REVERSE = -1, PARK, DRIVE = 200 } gear_t;
typedef enum { OFF, ARMED, FIRED } squib_t;
typedef struct { short id; u8 data[6]; } slot_t;

struct { u8 kind : 2, triggered : 1, : 1; signed char trend : 4; squib_t squib : 2; } flags = {2, 1, -3, FIRED};
struct __attribute__((packed)) { u8 head; unsigned low : 20, high : 4; short tail; } packed = {1, 0xABCDE, 9, -2};
union { u8 all; struct { u8 door : 1, belt : 1; } bits; } status = {.bits = {0, 1}};
gear_t gear = REVERSE, other = (gear_t)7;
_Atomic short level = -5;
static volatile slot_t slots[2][2] = {{{1}, {2}}, {{3}, {4, {5, 6}}}};
void _start(void);
struct { volatile slot_t *slot; volatile u8 *byte; void (*handler)(void); short *none, *wild; } links = {
    &slots[1][1], &slots[1][1].data[2], _start, 0, (short *)0x44};
const char version[] = "v1.2";

void _start(void) {
    static volatile float gain = 1.5f;
    const volatile void *volatile kept;
    kept = &flags, kept = &packed, kept = &status, kept = &gear, kept = &other;
    kept = &level, kept = &links, kept = version, kept = &gain;
}
