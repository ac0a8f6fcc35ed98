#import "common.typ": *

// Each call has its own shape, so that it reads in black and white too.
#let mark(call, size) = {
  let colour = tone(call.tone)
  let paint = if call.key.starts-with("demo") { (stroke: size / 7 + colour) } else { (fill: colour) }
  box(width: size, height: size, baseline: size / 8, if call.key.ends-with("positive") {
    polygon(..paint, (0pt, size * 0.92), (size / 2, size * 0.04), (size, size * 0.92))
  } else if call.key.ends-with("negative") {
    circle(..paint, radius: size / 2)
  } else if call.key == "invalid" {
    place(line(start: (0pt, 0pt), end: (size, size), stroke: size / 5 + colour))
    place(line(start: (size, 0pt), end: (0pt, size), stroke: size / 5 + colour))
  } else {
    place(dy: size * 0.38, rect(..paint, width: size, height: size / 4))
  })
}
#let called(call, size: 7.5pt) = [#mark(call, size * 0.8)#h(size / 2)#text(size: size, weight: "bold", fill: tone(call.tone), call.word)]

#let summary-page(summary, more) = page(header: letterhead(summary.title, summary.status), background: watermark(summary.watermark), {
  block(inset: (y: 6pt), summary.counts.map(call => box(called(call, size: 10pt))).join(h(14pt)))
  if summary.rows.len() > 0 { listing(
    (1.2fr, 1.8fr, 2fr, 80pt, 38pt, 1.4fr, auto), ("Sample", "Patient", "Model", "Call", "Score", "Flags", "Status"),
    align: (left, left, left, left, right, left, left),
    summary.rows.map(row => (..row.slice(0, 3).map(wrapped), called(row.at(3)), row.at(4), muted(row.at(5)), row.at(6))).flatten(),
  ) }
  more
})

#let result-page(result, body) = page(
  header: letterhead(result.test, [#wrapped(result.who) #h(6pt) #strong(result.status)], head: data.heads.at(result.head)),
  background: watermark(result.watermark), body,
)

#let call-box(result, size, more: none) = block(width: 100%, inset: size * 0.6, radius: 4pt, stroke: 0.8pt + tone(result.call.tone), {
  called(result.call, size: size)
  if result.score != none { h(1fr) + text(size: size * 0.55 + 1pt, weight: "bold", result.score) }
  parbreak()
  result.meaning
  for (label, colour, flag) in result.flags [\ #text(fill: tone(colour), weight: "bold", label + ":") #wrapped(flag)]
  more
})
