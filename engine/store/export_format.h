// The form of an export: a header, records, refusals, and an end that signs every line before it.
// A line names its `previous` hash only where the line before it in its chain is not in the file.
#pragma once

#define EXPORT_FORMAT "cordon-ledger/1"

#define LINE_HEADER "header"
#define LINE_RECORD "record"
#define LINE_REFUSAL "refusal"
#define LINE_END "end"
