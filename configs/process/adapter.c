// Puts firmware on edrbench's process bus:  cc -O2 -o firmware adapter.c YOUR_FILES.c
// Standard output belongs to the bus, so log on standard error.
#include "adapter.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { QUEUE = 1024 };
static can_frame queue[QUEUE];
static int queued;

bool can_send(const can_frame *frame) {
  if (queued == QUEUE) return false;
  queue[queued++] = *frame;
  return true;
}

// A frame is 123#AABB. An extended id has eight digits, and an FD frame has ## and a digit of flags.
static void receive(const char *text) {
  char *hex;
  can_frame frame = {.id = strtoul(text, &hex, 16)};
  frame.extended = hex - text == 8;
  frame.fd = hex[1] == '#';
  for (hex += frame.fd ? 3 : 1; hex[0] && hex[1] && frame.length < sizeof frame.data; hex += 2)
    frame.data[frame.length++] = strtoul((char[]){hex[0], hex[1], 0}, NULL, 16);
  ecu_receive(&frame);
}

static void answer_poll(const char *time, long long now_ms) {
  for (can_frame *frame = queue; frame < queue + queued; frame++) {
    printf("%s %0*X%s", time, frame->extended ? 8 : 3, (unsigned)frame->id, frame->fd ? "##1" : "#");
    for (int i = 0; i < frame->length; i++) printf("%02X", frame->data[i]);
    putchar('\n');
  }
  queued = 0;
  long long next_ms = now_ms + 1 + ecu_quiet_ms();
  printf("(%lld.%03lld) next\n", next_ms / 1000, next_ms % 1000);
  fflush(stdout);
}

int main(void) {
  char time[32], word[160];
  long long now_ms = 0;
  ecu_power(true);
  while (scanf("%31s %159s", time, word) == 2) {
    // A time is always written as (seconds.microseconds).
    char *point;
    long long until_ms = 1000 * strtoll(time + 1, &point, 10);
    until_ms += strtoll(point + 1, NULL, 10) / 1000;
    for (; now_ms < until_ms; now_ms++) ecu_tick();
    if (strchr(word, '#')) receive(word);
    else if (!strcmp(word, "poll")) answer_poll(time, now_ms);
    else ecu_power(!strcmp(word, "on"));
  }
  return 0;
}
