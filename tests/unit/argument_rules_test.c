/* The rules for arguments, against what a real cuBLAS refused. */
#include "cuda/argument_rules.h"
#include "harness/harness.h"

SUITE(argument_rules);

/* The call is a line with " name=value" for each argument. */
static bool read_from_line(const void *line, const char *name, int64_t *value)
{
    const char *key = text(" %s=", name);
    const char *found = strstr(line, key);
    *value = found ? strtoll(found + strlen(key), NULL, 0) : 0;
    return found != NULL;
}

static const char *clauses_for(const char *function, const char *line)
{
    g_autoptr(GPtrArray) list = argument_rules_broken(function, read_from_line, line);
    const char *clauses = "";
    for (guint i = 0; i < list->len; i++) {
        const struct broken_argument *broken = list->pdata[i];
        cr_expect_not_null(broken->fix);
        clauses = text("%s%s\n", clauses, broken->clause);
    }
    return clauses;
}

Test(argument_rules, each_limit_is_where_cublas_has_it)
{
    g_auto(GStrv) lines = g_strsplit(shell("cat $TESTS/cublas-limits.txt").out, "\n", 0);
    cr_assert(g_strv_length(lines) > 300);
    for (char **line = lines; **line; line++) {
        g_auto(GStrv) words = g_strsplit(*line, " ", 4);
        const char *clauses = clauses_for(words[0], *line);
        const char *expected = g_str_equal(words[1], "0") ? "^$" : text("^%s .*\n$", words[2]);
        cr_expect(g_regex_match_simple(expected, clauses, G_REGEX_DOLLAR_ENDONLY, 0), "%s: %s",
                  *line, clauses);
    }
}

Test(argument_rules, each_other_kind_and_its_near_miss)
{
    static const char *const cases[][3] = {
        {"cublasGemmEx", " transa=1 transb=0 m=9 n=2 k=5 lda=4 ldb=4 ldc=9",
         "lda is 4 and must be at least k, 5\nldb is 4 and must be at least k, 5\n"},
        {"cublasGemmEx", " transa=78 transb=0 m=9 n=2 k=5 lda=4",
         "transa is 78 and must be at most 2\n"},
        {"cusolverDnDpotrs", " n=4 nrhs=1 lda=4 ldb=1", "ldb is 1 and must be at least n, 4\n"},
        {"cusolverDnDpotrs", " n=4 nrhs=1 lda=4 ldb=4", ""},
        {"cusolverDnSgesvd", " m=3 n=4 lda=3", "m is 3 and must be at least n, 4\n"},
        {"cusolverDnSgesvdj", " m=3 n=4 lda=3", ""},
        {"cufftExecD2Z", " idata=0x1008 odata=0x2000", "idata is not aligned to 16 bytes\n"},
        {"cufftExecR2C", " idata=0x1008 odata=0x2000", ""},
        {"cufftPlanMany", " rank=4 batch=1", "rank is 4 and must be at most 3\n"},
        {"cufftPlanMany", " rank=3 batch=1", ""},
        {"cudnnSetRNNDataDescriptor", " maxSeqLength=65535", ""},
        {"cudnnSetTensor4dDescriptor", " n=1 c=1 h=1 w=1", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        EXPECT_EQUAL(clauses_for(cases[i][0], cases[i][1]), cases[i][2]);
}
