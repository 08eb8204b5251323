# Lays out a part of the manual as the Markdown of one man page, for lowdown to convert.
#
#   awk -v page=run -f page.awk commands.md         cudatrace-run(1), from the section "Run"
#   awk -v page=cudatrace -f page.awk commands.md   cudatrace(1), from all that is not one command's
#   awk -v page=rules -f page.awk rules.md          cudatrace-rules(7), from the whole page
#
# tools/cli/base/reference.h says how commands.md must be laid out.

# A block is a paragraph, a heading, a table or a fenced example. Each belongs to a "##" section.
/^ *```/ { is_fenced = !is_fenced }
/^$/ && !is_fenced { is_in_block = 0; next }
/^## / && !is_fenced {
    anchor = tolower(substr($0, 4))
    gsub(/ /, "-", anchor)
    anchors[++anchor_count] = anchor
}
is_in_block { blocks[anchor, sizes[anchor]] = blocks[anchor, sizes[anchor]] "\n" $0 }
!is_in_block { blocks[anchor, ++sizes[anchor]] = $0; is_in_block = 1 }

# A link within the page leaves its text. A link to another page also leaves that page's name.
function without_links(text,    done, link, file) {
    done = ""
    while (match(text, /\[([^][]|\[[^][]*\])*\]\([^() ]*\)/)) {
        done = done substr(text, 1, RSTART - 1)
        link = substr(text, RSTART + 1, RLENGTH - 2)
        text = substr(text, RSTART + RLENGTH)
        match(link, /\]\([^() ]*$/)
        file = substr(link, RSTART + 2)
        sub(/#.*/, "", file)
        done = done substr(link, 1, RSTART - 1) (file == "" ? "" : " (" file ")")
    }
    return done text
}

function split_row(row, cells,    count, i) {
    gsub(/\\\|/, "\001", row)
    sub(/^\|/, "", row)
    sub(/\| *$/, "", row)
    count = split(row, cells, "|")
    for (i = 1; i <= count; i++) {
        gsub(/^ +| +$/, "", cells[i])
        gsub("\001", "|", cells[i])
    }
    return count
}

# A table of sentences does not fit a terminal, so each row becomes a term and its definition.
function as_definitions(table,    rows, row_count, headers, cells, count, text, body, i, j) {
    row_count = split(table, rows, "\n")
    split_row(rows[1], headers)
    text = headers[2] == "Meaning" || headers[1] == "" ? "" : headers[1] ":\n\n"
    for (i = 3; i <= row_count; i++) {
        count = split_row(rows[i], cells)
        body = ""
        for (j = 2; j <= count; j++) {
            if (cells[j] == "")
                continue
            body = body (body == "" ? "" : body ~ /\.$/ ? " " : ". ")
            body = body (headers[j] ~ /^(Meaning|Means|)$/ ? "" : headers[j] ": ") cells[j]
        }
        text = text (cells[1] == "" ? "-" : cells[1]) "\n: " (body == "" ? "-" : body) "\n\n"
    }
    return text
}

# Headings move up a level, since a man page has no title.
function converted(block) {
    if (block ~ /^ *```/ || block ~ /^    /)
        return block "\n\n"
    block = without_links(block)
    if (block ~ /^\|/)
        return as_definitions(block)
    if (block ~ /^## /)
        return toupper(substr(block, 2)) "\n\n"
    return (block ~ /^###/ ? substr(block, 2) : block) "\n\n"
}

function whole_section(name,    text, i) {
    for (i = 1; i <= sizes[name]; i++) {
        if (blocks[name, i] !~ /^# /)
            text = text converted(blocks[name, i])
    }
    return text
}

# The sections that a "Shared options:" paragraph links to, each as far as its first subsection.
function shared_options(paragraph,    text, name, i) {
    while (match(paragraph, /\(#[a-z-]+\)/)) {
        name = substr(paragraph, RSTART + 2, RLENGTH - 3)
        paragraph = substr(paragraph, RSTART + RLENGTH)
        text = text blocks[name, 1] "\n\n"
        for (i = 2; i <= sizes[name] && blocks[name, i] !~ /^###/; i++)
            text = text converted(blocks[name, i])
    }
    return text
}

# Sorts the blocks of a command's section into the parts that a man page has.
function sort_blocks(name,    block, part, has_reached_notes, i) {
    for (i = 2; i <= sizes[name]; i++) {
        block = blocks[name, i]
        if (block ~ /^###/)
            has_reached_notes = 1
        if (has_reached_notes)
            part = "NOTES"
        else if (block ~ /^```/)
            part = "EXAMPLES"
        else if (sub(/^Usage: /, "", block))
            part = "SYNOPSIS"
        else if (block ~ /^\| Exit status /)
            part = "EXIT STATUS"
        else if (block ~ /^(Shared options:|\| [A-Za-z ]*[Oo]ption \|)/)
            part = "OPTIONS"
        else
            part = "DESCRIPTION"
        if (block ~ /^\| Other option /)
            parts[part] = parts[part] "## Other options\n\n"
        parts[part] = parts[part] (block ~ /^Shared options:/ ? shared_options(block) : converted(block))
    }
}

function read_summaries(    rows, row_count, cells, i, j) {
    for (i = 1; i <= sizes["overview"]; i++) {
        row_count = blocks["overview", i] ~ /^\| Command / ? split(blocks["overview", i], rows, "\n") : 0
        for (j = 3; j <= row_count; j++) {
            split_row(without_links(rows[j]), cells)
            gsub(/`/, "", cells[1])
            summaries[cells[1]] = cells[2]
            command_pages = command_pages "**cudatrace-" cells[1] "**(1), "
        }
    }
}

function print_parts(    names, count, i) {
    count = split("SYNOPSIS,DESCRIPTION,OPTIONS,EXIT STATUS,EXAMPLES,NOTES", names, ",")
    for (i = 1; i <= count; i++) {
        if (names[i] in parts)
            print "# " names[i] "\n\n" parts[names[i]]
    }
}

END {
    read_summaries()
    print "# NAME\n"
    if (page == "rules") {
        print "cudatrace-rules - what each kind of finding means\n\n# DESCRIPTION\n"
        print whole_section("")
    } else if (page == "cudatrace") {
        print "cudatrace - name the root cause of a CUDA program's failure\n"
        sort_blocks("overview")
        print_parts()
    } else {
        print "cudatrace-" page " - " summaries[page] "\n"
        sort_blocks(page)
        print_parts()
    }
    for (i = 1; i <= anchor_count; i++) {
        if (page == "rules" || (page == "cudatrace" && anchors[i] != "overview" && !(anchors[i] in summaries)))
            print whole_section(anchors[i])
    }
    print "# SEE ALSO\n"
    print (page == "cudatrace" ? command_pages : "**cudatrace**(1)" (page == "rules" ? "" : ", ")) \
        (page == "rules" ? "" : "**cudatrace-rules**(7)") "\n"
    print "The files whose names end in .md are the manual, which is installed in share/doc/cudatrace/docs."
}
