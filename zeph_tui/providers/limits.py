"""How long we wait for a server, and how much we take from it. docs/limits.md has the main ones."""

CONNECT_SECONDS = 10.0
# A model that hides its thinking can be silent for many minutes.
SILENCE_SECONDS = 900
USAGE_SECONDS = 10.0  # For the token counts that follow a finished reply.
ERROR_BODY_SECONDS = 3.0  # For the words of an error, once its status is here.

RETRIES = 4
FIRST_BACKOFF_SECONDS, MAX_BACKOFF_SECONDS = 1.0, 30.0
MAX_WAIT_SECONDS = 120  # That a server may ask for.

# The longest real reply, a million tokens, is about 4 million characters in 300 MB of events.
REPLY_CHARACTERS = 10_000_000
REPLY_CALLS = 1_000
# Requests for one reply that the server pauses. Each is billed, and this many fill any context.
HOPS = 16
EVENT_BYTES = 32_000_000  # One event may repeat the whole reply.
STREAM_BYTES = 1_000_000_000
ERROR_BODY_BYTES = 64_000
