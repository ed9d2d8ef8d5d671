// The connection to the launcher. Package wire is the other end, and describes
// each message; the two must change together.
#pragma once

#include "libc.h"

enum { PROTOCOL_VERSION = 2 };

enum message_kind {
  MESSAGE_HELLO = 1,
  MESSAGE_DESCRIBE,
  MESSAGE_VALUES,
  MESSAGE_PLAN,
  MESSAGE_CODE_OBJECT,
  MESSAGE_KERNELS,
  MESSAGE_LOCK,
  MESSAGE_DISPATCH,
  MESSAGE_STREAM,
  MESSAGE_END,
  MESSAGE_NOTE,
  MESSAGE_VARIABLE,
};

enum note_kind {
  NOTE_CALL = 1,
  NOTE_UNSUPPORTED_RUNTIME,
  NOTE_REINITIALIZED,
  NOTE_AQLPROFILE_UNLOADABLE,
  NOTE_AQLPROFILE_UNREACHABLE,
  NOTE_TWO_RUNTIMES,
  NOTE_AQLPROFILE_REFUSED,
  NOTE_COOPERATIVE_QUEUE,
  NOTE_UNKNOWN_QUEUE,
  NOTE_STUCK,
  NOTE_READY,
  NOTE_NOT_BEGUN,
  NOTE_LOCKED_OUT,
  NOTE_SLOW_SETUP,
  NOTE_SLOW_COPY,
};

struct message {
  uint32_t kind, word_count;
  const uint64_t *words;
  const void *bytes;
  uint64_t byte_count;
};

// WORDS fills in the words of a message initialiser.
#define WORDS(...)                                                                                 \
  .words = (const uint64_t[]){__VA_ARGS__},                                                        \
  .word_count = sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t)

// The caller frees words. The bytes follow them in the same allocation, and end
// with an added NUL.
struct reply {
  uint64_t *words;
  char *bytes;
  uint64_t word_count, byte_count;
  int descriptor; // one that the launcher passed, or -1
};

bool link_open(const char *path);
void link_close(void);
void link_close_after_fork(void);

// link_send sends a message and, if reply is not null, waits for the answer.
// Any failure closes the link and turns the tool off.
bool link_send(struct message, struct reply *reply);

// note reports an event. The launcher has the wording.
void note(enum note_kind, uint64_t agent, uint64_t value, const char *text);

// succeeded reports the result of a call, which must not be on a hot path.
bool succeeded(uint32_t result, uint64_t agent, const char *action);
