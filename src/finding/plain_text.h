/* The manual's Markdown as text for a terminal. */
#pragma once

#include <glib.h>

#define PLAIN_TEXT_WIDTH 100

/* Knows paragraphs, "- " lists, code spans and links. A link leaves its words in the text, and its
 * target in `links`, which owns it. A page's title becomes its file's name. */
void plain_text_append_markdown(GString *text, const char *markdown, GPtrArray *links);
