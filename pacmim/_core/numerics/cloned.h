/* Where GCC can, a CLONED function is compiled for three instruction sets, and one is chosen at load time. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && __GNUC__ >= 12
#define HAS_CLONES
#define CLONED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default"))) static
#else
#define CLONED static
#endif

/* Asks for the next loop to use vector instructions. MSVC's default preprocessor has no _Pragma. */
#ifndef SIMD
#ifdef __GNUC__
#define PRAGMA(text) _Pragma(#text)
#define SIMD(clauses) PRAGMA(omp simd clauses)
#else
#define SIMD(clauses)
#endif
#endif
