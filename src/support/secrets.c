#include "support/secrets.h"

#include <glib.h>
#include <string.h>

#include "support/array.h"

/* How a secret's name ends: --hf-token and apiKey, but not --max-tokens or --monkey. */
#define SECRET_WORDS "token|secret|pass(?:word|wd|phrase)?|pwd|key|credentials?|auth(?:orization)?"
#define NAME_END \
    "(?i:(?:(?<![a-z])|(?-i:(?<=[a-z])(?=[A-Z]))|(?<=api|access|auth|secret|pg))(?:" SECRET_WORDS \
    "))"
#define VALUE "(?:\"[^\"]*\"?|'[^']*'?|[^\\s&\"']+)"

static const char *const patterns[] = {
    "^[\\w.+-]*" NAME_END "=\\K.+",
    /* Within a script, a URL, a header or JSON. */
    NAME_END "[\"']?(?:=|:\\s*+(?![:/])(?i:bearer\\s+|basic\\s+|token\\s+)?)\\K" VALUE,
    "(?<!\\S)-[\\w.-]*" NAME_END "\\s+\\K(?!-)" VALUE,
    "://[^/\\s:@]*:\\K[^/\\s]+(?=@)",
    "[?&](?i:sig|[\\w-]*signature)=\\K" VALUE,
    /* The tokens of Hugging Face, GitHub, GitLab, Slack, NGC, model APIs and AWS, and any JWT. */
    "\\b(?:(?:hf|gh[pousr])_\\K[A-Za-z0-9]{30,}|(?:github_pat_|glpat-|xox[a-z]-|nvapi-|sk-)\\K"
    "[\\w-]{20,}|A[KS]IA\\K[A-Z0-9]{16}\\b|eyJ\\K[\\w-]{8,}\\.[\\w-]{8,}\\.[\\w-]+)",
};

static GRegex *compile(const char *pattern)
{
    return g_regex_new(pattern, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
}

static void mask_matches(const GRegex *regex, const char *original, char *argument)
{
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match(regex, original, 0, &match);
    for (int start = 0, end = 0;
         g_match_info_matches(match) && g_match_info_fetch_pos(match, 0, &start, &end);
         g_match_info_next(match, NULL))
        memset(argument + start, '*', (size_t)(end - start));
}

void secrets_mask(const char *previous, char *argument)
{
    static GRegex *flag;
    static GRegex *compiled[LENGTH(patterns)];
    flag = flag ?: compile("^-[\\w.-]*" NAME_END "$");
    if (previous && *argument != '-' && g_regex_match(flag, previous, 0, NULL)) {
        memset(argument, '*', strlen(argument));
        return;
    }
    g_autofree char *original = g_strdup(argument);
    for (size_t i = 0; i < LENGTH(patterns); i++) {
        compiled[i] = compiled[i] ?: compile(patterns[i]);
        mask_matches(compiled[i], original, argument);
    }
}
