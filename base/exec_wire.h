// What `cordon exec` and the engine say to each other, over a SOCK_SEQPACKET socket.
//
// The client's first message is one byte with four descriptors: its standard input, output and
// error, and a file that holds the request. Each later message is one byte, a signal to deliver.
// The engine sends ExecReport messages, and closes the socket once all output has been written.
#pragma once

#include "base/error.h"

// Beside the API's socket.
#define EXEC_SOCKET_NAME "exec.sock"

// A GVariant, since arguments and variables need not be UTF-8: project, program, arguments,
// environment and umask.
#define EXEC_REQUEST_TYPE "(ayayaayaayu)"
#define EXEC_REQUEST_FORMAT "(^ay^ay^aay^aayu)"

enum { EXEC_REQUEST_FD = 3, EXEC_REQUEST_BYTES = 16 << 20, EXEC_MESSAGE_BYTES = 8 << 10 };

typedef enum {
    EXEC_NOTICE, // `message` is for the operator; the program runs all the same
    EXEC_FAILED, // `code` is an ErrorKind
    EXEC_EXITED, // `code` is the exit status, or 128 and the signal
} ExecEvent;

typedef struct {
    ExecEvent event;
    int code;
    char message[EXEC_MESSAGE_BYTES];
} ExecReport;
