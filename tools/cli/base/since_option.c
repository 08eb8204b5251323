#include "cli/base/since_option.h"

#include "support/text.h"

static char *text;

const GOptionEntry since_option_entries[] = {
    {TEXT_OPTION("since", 0, &text)},
    {0},
};

bool since_is_given(void)
{
    return text != NULL;
}

/* A time in ISO 8601, by default in UTC; a date; or an age such as 90s, 10m, 2h or 7d. */
bool since_time(double *since)
{
    static const char units[] = "smhd";
    static const double seconds[] = {1, 60, 3600, 86400};
    *since = 0;
    if (!text)
        return true;
    if (text_matches(text, "^\\d{1,9}(\\.\\d+)?[smhd]$", G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY)) {
        char *unit = NULL;
        double age = g_ascii_strtod(text, &unit);
        *since = (double)g_get_real_time() / 1e6 - age * seconds[strchr(units, *unit) - units];
        return true;
    }
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autofree char *whole =
        g_strconcat(text, strlen(text) == strlen("2026-01-02") ? "T00:00:00" : "", NULL);
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(whole, utc);
    if (time)
        *since = (double)g_date_time_to_unix(time) + g_date_time_get_microsecond(time) / 1e6;
    else
        complain("--since must be an age such as 10m, 2h or 7d, or a time such as "
                 "2026-01-02T03:04:05Z; not \"%s\"",
                 text);
    return time != NULL;
}
