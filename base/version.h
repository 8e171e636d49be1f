// The release that a program was built from.
#pragma once

extern const char cordon_version[];
