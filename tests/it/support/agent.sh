#!/bin/sh
# Stands in for Claude Code and Codex: notes how it was started, then makes the calls in $CALLS through the bridge.
printf '%s\n' "$@" > "$NOTES/arguments"
env > "$NOTES/environment"
ls -A > "$NOTES/folder"
cat > "$NOTES/prompt"
landing=$(grep -o '[^"]*/private/bridge' "$NOTES/arguments")
mkfifo "$NOTES/answers$$"
while IFS= read -r message; do
    printf '%s\n' "$message"
    case $message in *'"id"'*) IFS= read -r answer <&3 && printf '%s\n' "$answer" >> "$NOTES/answered" ;; esac
done < "$CALLS" 3< "$NOTES/answers$$" | "$QUORATE" bridge "$landing" > "$NOTES/answers$$"
echo '{"result": "Not signed in", "usage": {"input_tokens": 70, "output_tokens": 7}}'
exit "$STATUS"
