#include "support/secrets.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#include "support/array.h"

/* How a secret's name ends: --hftoken and apiKey, but not --max-tokens, --monkey or --no-auth. */
#define WORD_START "(?:(?<![a-z])|(?-i:(?<=[a-z])(?=[A-Z]))|(?<=api|access|secret|auth))"
#define NAME_END \
    "(?i:(?<!no[-_])(?:token|secrets?|passw(?:or)?d|passphrase|credentials?|authorization|" \
    "api[-_]?keys|" WORD_START "(?:key|pass|pwd|auth)))"
#define SPACE "(?:\\s|\\\\\\n)++"
#define NO_OPTION "(?!--|-.?(?!\\S))"
#define VALUE "(?:\\\\?\"[^\"]*\"?|'[^']*'?|[^\\s&\"']+)"

enum pattern {
    FLAG,       /* whose value is the next argument */
    FLAG_VALUE, /* as opposed to the next option */
    SCRIPT_FLAG,
    ASSIGNMENT, /* of all the rest of an argument */
    FIRST_ANYWHERE,
};

static const char *const patterns[] = {
    [FLAG] = ("^-[\\w.-]*" NAME_END "$"),
    [FLAG_VALUE] = ("^" NO_OPTION ".+"),
    [SCRIPT_FLAG] = "^-[a-z]*c$|^--wrap$",
    [ASSIGNMENT] = ("^[\\w.+-]*" NAME_END "=\\K.+"),
    /* Within a script, a URL, a header or JSON. */
    [FIRST_ANYWHERE] = (NAME_END "\\\\?[\"']?\\]?\\s*+(?:=(?!=)|:(?![:/]))\\s*+\\K" VALUE),
    "(?i:authorization):\\s*+\\K[^\"'\\n]+",
    ("(?<!\\S)-[\\w.-]*" NAME_END SPACE "\\K" NO_OPTION VALUE),
    "://[^/\\s:@]*:(?!\\d+/)\\K\\S+(?=@)",
    "://\\K[\\w-]{20,}(?=(?::[^/\\s]*)?@)",
    ("[?&](?i:sig|[\\w-]*signature)=\\K" VALUE),
    /* The tokens of Hugging Face, GitHub, GitLab, Slack, NGC, model APIs and AWS, and any JWT. */
    ("\\b(?:(?:hf|gh[pousr])_\\K[A-Za-z0-9]{30,}|(?:github_pat_|glpat-|xox[a-z]-|nvapi-|sk-)\\K"
     "[\\w-]{20,}|A[KS]IA\\K[A-Z0-9]{16}\\b|eyJ\\K[\\w-]{8,}\\.[\\w-]{8,}\\.[\\w-]+)"),
};

static const GRegex *regex_of(size_t pattern)
{
    static GRegex *compiled[LENGTH(patterns)];
    if (!compiled[pattern])
        compiled[pattern] = g_regex_new(patterns[pattern], G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    return compiled[pattern];
}

static bool is_like(const char *text, enum pattern pattern)
{
    return text && g_regex_match(regex_of(pattern), text, 0, NULL);
}

static void mask_matches(size_t pattern, const char *original, char *argument, char mask)
{
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match(regex_of(pattern), original, 0, &match);
    for (int start = 0, end = 0;
         g_match_info_matches(match) && g_match_info_fetch_pos(match, 0, &start, &end);
         g_match_info_next(match, NULL))
        memset(argument + start, mask, (size_t)(end - start));
}

void secrets_mask(const char *previous, char *argument, char mask)
{
    g_autofree char *original = g_strdup(argument);
    if (is_like(previous, FLAG))
        mask_matches(FLAG_VALUE, original, argument, mask);
    if (!is_like(previous, SCRIPT_FLAG))
        mask_matches(ASSIGNMENT, original, argument, mask);
    for (size_t pattern = FIRST_ANYWHERE; pattern < LENGTH(patterns); pattern++)
        mask_matches(pattern, original, argument, mask);
}
