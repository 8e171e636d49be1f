// Refusals as RFC 4180 CSV that a spreadsheet opens as text.
#pragma once

#include <stdio.h>

#include "client/model.h"

void csv_write_header(FILE *out);
void csv_write_refusal(FILE *out, const Refusal *refusal);
