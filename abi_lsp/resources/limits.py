"""Where abi-lsp gives up, with a message. Each limit lies well above real code."""

FILE_BYTES = 8 << 20
ARTIFACT_BYTES = 512 << 20  # Of a file for `verify`, and again of what it expands to.
RECORD_NESTING = 200
OFFSET_STEPS = 50_000_000  # Fields of a record, times all the fields nested in it.
INSTANTIATIONS = 2_000  # Listed for one file.
HEADER_FUNCTIONS = 300  # Instantiations that one file makes for the cards of its headers.
POINTEES = 100  # Structs that one file's arguments lead to through the pointers in their fields.
LISTED_FIELDS = 20_000  # In the JSON of one value.
MACRO_TOKENS = 1_000_000  # Matched and written by Rust's macros, for one file.
MODULE_FILES = 40  # That are read for the kernel of one look-up.
BODY_STEPS = 5_000  # Expressions followed from one kernel, in search of copies of its arguments.
ANALYSIS_SECONDS = 60
BLOCKED_SECONDS = 3  # With no work done.
WORKER_BYTES = 8 << 30  # Or half the machine's memory. One FlashAttention file takes 3.6 GiB.
WORKSPACE_FILES = 200_000  # Searched for headers.
RESPONSE_FILES = 100  # Read for one command.
BUILDS_OF_A_FILE = 32  # With different flags, in a compilation database.
SURVEYED_FILES = 100  # Parsed to find the uses that one fix has to rewrite.
SEARCHED_BYTES = 256 << 20  # Of a source file that is searched for a name.
FIX_SECONDS = 40  # To find and try the edits of one fix.
FIXES_IN_A_FILE = 500
