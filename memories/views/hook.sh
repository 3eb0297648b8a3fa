# Each event waits in a folder until the site has it, so none is lost or sent out of turn.
umask 077; waiting="$0.waiting/$1"; mkdir -p "$waiting"
last=$(ls "$waiting" | tail -n 1); last=${last%%-*}; now=$(date +%s)000
[ "${last:-0}" -lt "$now" ] || now=$((last + 1))
new="$now-$$"; cat > "$waiting/.$new" && mv "$waiting/.$new" "$waiting/$new"
problem="is catching up"
for event in $(ls "$waiting" | head -n 20); do
  [ -f "$waiting/$event" ] || continue
  [ "$event" = "$new" ] && late=0 || late=1
  # Another session may be sending its own just now.
  [ $late = 1 ] && [ $((now - ${event%-*})) -lt 30000 ] && kill -0 "${event#*-}" 2>/dev/null && continue
  answer=$(printf 'header = "Authorization: Bearer %s"' "$key" | curl -s -K - -w '%{http_code}' \
    --connect-timeout 1 -m "$seconds" -H 'Content-Type: application/json' \
    -H "X-MemoryHub-Event: $event" -H "X-MemoryHub-Late: $late" \
    --data-binary "@$waiting/$event" "$site/api/v1/hooks/$1/" 2>/dev/null)
  case $answer in
    '{'*200) rm -f "$waiting/$event"; [ $late = 1 ] || { printf '%s\n' "${answer%200}"; exit; } ;;
    *400 | *413) rm -f "$waiting/$event" ;;
    *500) problem="has a fault" ;;
    *401 | *403) problem="refused its key"; break ;;
    *) problem="did not answer"; break ;;
  esac
done
[ -f "$waiting/$new" ] || { echo '{"continue": true}'; exit; }
news="MemoryHub $problem, so this turn has no memory. It is kept, and will be sent later."
printf '{"continue": true, "%s": "%s"}\n' "$([ "$1" = cursor ] && echo user_message || echo systemMessage)" "$news"
