*--format* *text*|*json*|*html*|*junit*|*github*
	The form of the report. *html* is one file that any browser shows offline.

*--output* _FILE_
	Write the report there; - is standard output.

*--color* *auto*|*always*|*never*
	*auto* honours NO\_COLOR.

*-k*, *--stacks*
	Show each finding's whole stack.
