#!/bin/sh
# Written by `howdah racks export`, for Hadoop's net.topology.script.file.name. It prints one rack
# for each argument, in order, and asks no name server. Its table is at the end of this file. For speed,
# hosts are filed there by the last two digits in their names; a row that you add goes under "other rows".
export LC_ALL=C PATH="${PATH:+$PATH:}/usr/bin:/bin"
exec awk -- '
function binary(number, width,   digits) {
  for (digits = ""; width-- > 0; number = int(number / 2)) digits = (number % 2) digits
  return digits
}

function hexadecimal(text,   i, number) {
  for (i = 1; i <= length(text); i++) number = number * 16 + index("123456789abcdef", substr(text, i, 1))
  return number + 0
}

# spell writes a name as the table does, and so an IPv6 address in eight groups, as Java would.
function spell(name,   halves, groups, count, gap, i, full) {
  name = tolower(name)
  sub(/\.$/, "", name)
  if (name !~ /:.*:/) return name
  gsub(/^\[|\]$|%.*/, "", name)
  if (sub(/^::ffff:/, "", name)) { if (name ~ /\./) return name; name = "::ffff:" name }
  if (split(name, halves, "::") == 2) {
    for (i = split(halves[1], groups, ":") + split(halves[2], groups, ":"); i < 8; i++) gap = gap ":0"
    name = halves[1] gap ":" halves[2]
    gsub(/^:|:$/, "", name)
  }
  count = split(name, groups, ":")
  for (i = 1; i <= count; i++) full = full (i > 1 ? ":" : "") sprintf("%x", hexadecimal(groups[i]))
  return full
}

# bits gives an address as its family and its binary digits, and anything else as "".
function bits(address,   parts, i, digits) {
  if (address ~ /^[0-9]+\.[0-9]+\.[0-9]+\.[0-9]+$/) {
    split(address, parts, ".")
    for (i = 1; i <= 4; i++) if (parts[i] + 0 > 255) return ""; else digits = digits binary(parts[i], 8)
    return "4:" digits
  }
  if (address !~ /^[0-9a-f:]+$/ || split(address, parts, ":") != 8) return ""
  for (i = 1; i <= 8; i++) digits = digits binary(hexadecimal(parts[i]), 16)
  return "6:" digits
}

function ending(name) {
  gsub(/[^0-9]/, "", name)
  return "." (length(name) > 2 ? substr(name, length(name) - 1) : name)
}

function learn(row,   words, prefix) {
  if (split(row, words, " ") < 2 || words[2] !~ /^\//) return
  if (split(words[1], prefix, "/") < 2) rack[spell(words[1])] = words[2]
  else { subnet[substr(bits(spell(prefix[1])), 1, 2 + prefix[2])] = words[2]; subnets = 1 }
}

function answer(name,   rows, at, digits) {
  if (name in rack) return rack[name]
  rows = filed[ending(name)]
  if (name !~ /[ \n]/ && (at = index(rows, "\n" name " /"))) {
    rows = substr(rows, at + length(name) + 2, 256)
    return substr(rows, 1, match(rows, /[ \t\r\n]|$/) - 1)
  }
  if (subnets) for (digits = bits(name); length(digits) >= 2; digits = substr(digits, 1, length(digits) - 1))
    if (digits in subnet) return subnet[digits]
  return rack["*"]
}

# A record reaches from one comment to the next.
BEGIN {
  for (asked = 1; asked < ARGC; asked++) names[asked] = ARGV[asked]
  ARGC = 1
  RS = "#"
  rack["*"] = "/default-rack"
  while ((getline record) > 0 && index(record, " The rack table") != 1) continue
  while ((getline record) > 0)
    if (substr(record, 1, 8) == " ending ") filed[substr(record, 9, index(record, "\n") - 9)] = record
    else for (i = split(record, lines, "\n"); i > 1; i--) learn(lines[i])
  for (i = 1; i < asked; i++) print answer(spell(names[i]))
}
' "$@" <"$0"
