"""The default keys. The handlers, /help and the manual read these; commands declare their own.

An action's name is its key in the config. In the first two tables, with underscores, it is also the
method that does it.
"""

from typing import NamedTuple


class Key(NamedTuple):
    action: str
    names: str  # Apart by spaces. The first works in every terminal, and is the one hinted.
    help: str


# Methods of Controls. One that returns False leaves the key to the editor.
CHAT_KEYS = (
    Key("send", "enter", "Send, or run a command. A job hears it at its next step"),
    Key("queue", "alt+q", "Send once the job has ended"),
    Key("new-line", "ctrl+j shift+enter alt+enter", "Start a new line"),
    Key("complete", "tab", "Complete a command or an @file; else queue, or go to the messages"),
    Key("to-messages", "ctrl+up alt+up", "Go to the messages"),
    Key("step-effort", "shift+tab", "Step to the next stronger level"),
    Key("step-effort-down", "f9 ctrl+shift+tab", "Step to the next weaker level"),
    Key("stop", "escape", "Close what is open, else stop the reply"),
    Key("earlier-prompt", "up ctrl+p", "Earlier prompt; or take a queued message back"),
    Key("later-prompt", "down ctrl+n", "Later prompt"),
    Key("toggle-thinking", "ctrl+o", "Unfold or fold thinking, tool calls and long prompts"),
    Key("carry-out", "ctrl+x", "Carry out the plan in agent mode, if the composer is empty"),
    Key("page-up", "pageup", "Scroll up"),
    Key("page-down", "pagedown", "Scroll down"),
    Key("to-top", "ctrl+home", "Go to the first message"),
    Key("to-bottom", "end", "Follow the newest text again"),
    Key("redraw", "ctrl+l", "Draw the screen again"),
    Key("suspend", "ctrl+z", "Go back to the shell, until fg"),
    Key("interrupt", "ctrl+c", "Copy a selection, else stop, else clear the draft. Twice quits"),
    Key("quit-if-empty", "ctrl+d", "Quit, if the composer is empty"),
)

# Methods of Composer. While there is a draft, these come before the others.
EDITING_KEYS = (
    Key("line-start", "ctrl+a home", "To the start of the line"),
    Key("line-end", "ctrl+e", "To the end of the line"),
    Key("char-left", "ctrl+b", "Back a character"),
    Key("char-right", "ctrl+f", "On a character"),
    Key("word-left", "alt+b ctrl+left alt+left", "Back a word"),
    Key("word-right", "alt+f ctrl+right alt+right", "On a word"),
    Key("delete-char", "ctrl+d delete", "Delete the character at the cursor"),
    Key("cut-word-left", "ctrl+w alt+backspace ctrl+backspace", "Cut the word before"),
    Key("cut-word-right", "alt+d alt+delete", "Cut the word after"),
    Key("cut-to-start", "ctrl+u", "Cut to the start of the line"),
    Key("cut-to-end", "ctrl+k", "Cut to the end of the line"),
    Key("yank", "ctrl+y", "Put back what was cut"),
    Key("search-prompts", "ctrl+r", "Search earlier prompts for these words"),
    Key("undo", "ctrl+underscore ctrl+slash", "Undo"),
    Key("redo", "alt+z", "Redo"),
)

MESSAGE_KEYS = (
    Key("older", "up k", "The message before"),
    Key("newer", "down j", "The message after"),
    Key("first", "home g", "The first message"),
    Key("last", "end G", "The last message"),
    Key("page-up", "pageup b ctrl+b", "Scroll up a page"),
    Key("page-down", "pagedown space f", "Scroll down a page"),
    Key("half-page-up", "u ctrl+u", "Scroll up half a page"),
    Key("half-page-down", "d ctrl+d", "Scroll down half a page"),
    Key("line-up", "K ctrl+y shift+up", "Scroll up a line"),
    Key("line-down", "J ctrl+e shift+down", "Scroll down a line"),
    Key("earlier-branch", "left h", "The branch before"),
    Key("later-branch", "right l", "The branch after"),
    Key("copy", "c y", "Copy the message; a digit copies that code block"),
    Key("edit", "e", "Change the prompt, as a new branch"),
    Key("retry", "r", "Answer again, as a new branch"),
    Key("good", "plus f3", "Mark the reply as good"),
    Key("bad", "minus f4", "Mark the reply as bad"),
    Key("toggle-thinking", "t ctrl+o", "Unfold or fold its thinking"),
    Key("find", "slash ctrl+f", "Search this chat"),
    Key("older-match", "n", "The match before"),
    Key("newer-match", "N", "The match after"),
    Key("close", "escape tab enter ctrl+c", "Back to the composer"),
)

PICKER_KEYS = (
    Key("previous", "up ctrl+p", "The model above. Typing filters the list"),
    Key("next", "down ctrl+n", "The model below"),
    Key("page-up", "pageup", "Up a page"),
    Key("page-down", "pagedown", "Down a page"),
    Key("less-effort", "left", "Less effort"),
    Key("more-effort", "right", "More effort"),
    Key("choose", "enter", "Take the model and the effort, or paste a missing key"),
    Key("close", "escape ctrl+c", "Leave, and change nothing"),
)

HISTORY_KEYS = (
    Key("previous", "up ctrl+p", "The chat above. Typing searches the chats"),
    Key("next", "down ctrl+n", "The chat below"),
    Key("page-up", "pageup", "Up a page"),
    Key("page-down", "pagedown", "Down a page"),
    Key("open", "enter", "Open the chat"),
    Key("by-folder", "ctrl+f", "Only this project's chats, or all again"),
    Key("by-model", "ctrl+o", "Only the chats on this one's model, or all again"),
    Key("by-date", "ctrl+t", "Only today's chats, then those of 7 days, of 30, and all again"),
    Key("toggle-scripts", "tab", "Show or hide the chats of -p"),
    Key("rename", "ctrl+r", "Rename the chat"),
    Key("delete", "ctrl+d", "Delete the chat"),
    Key("undo", "ctrl+z", "Bring the last deleted chat back"),
    Key("close", "escape ctrl+c", "Leave"),
)

COMPARISON_KEYS = (
    Key("previous", "left shift+tab", "The answer to the left"),
    Key("next", "right tab", "The answer to the right"),
    Key("keep", "enter", "Keep this answer, once all have ended. A digit keeps that one at once"),
    Key("line-up", "up k", "Scroll every answer up"),
    Key("line-down", "down j", "Scroll every answer down"),
    Key("page-up", "pageup", "Up a page"),
    Key("page-down", "pagedown space", "Down a page"),
    Key("to-top", "home", "To the start"),
    Key("to-bottom", "end", "To the end"),
    Key("toggle-thinking", "t ctrl+o", "Unfold or fold the thinking"),
    Key("toggle-diff", "d", "For jobs, switch between the diffs and the logs"),
    Key("close", "escape ctrl+c", "Stop the answers; again, leave with the earlier one"),
)

# The keys that choose a chat by its tab, unless the user has given them to something else.
CHAT_NUMBERS = {f"alt+{number}": number for number in range(1, 10)}
