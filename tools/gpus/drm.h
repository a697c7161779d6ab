#pragma once

// A listing leaves out a kernel's constant tables, but rusticl maps them just before it compiles the kernel.
// Each mapping of the GPU's memory prints "@mapped N" to stderr, and this prints "@memory N HEX" for all.
void print_mappings(void);
