#import "common.typ": *
#show: base.with("UroCall report")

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

#if data.summary != none {
  let summary = data.summary
  page(header: letterhead(summary.title, summary.status), background: watermark(summary.watermark), {
    block(inset: (y: 6pt), summary.counts.map(call => box(called(call, size: 10pt))).join(h(14pt)))
    subhead("Controls")
    if summary.controls.len() == 0 { muted("Not assessed: these files hold no controls.") } else {
      listing((2fr, 1.3fr, 1.3fr, 2fr, auto), ("Run", "Control", "For", "Found", "State"), summary.controls.map(row => (
        ..row.slice(0, 4).map(wrapped), text(fill: tone(row.at(5)), row.at(4)),
      )).flatten())
    }
    v(6pt)
    subhead("Results")
    listing(
      (1.2fr, 1fr, 2fr, 70pt, 38pt, 1.7fr, auto), ("Sample", "Patient", "Model", "Call", "Score", "Flags", "Status"),
      align: (left, left, left, left, right, left, left),
      summary.rows.map(row => (..row.slice(0, 3).map(wrapped), called(row.at(3)), row.at(4), muted(row.at(5)), row.at(6))).flatten(),
    )
  })
}

#for result in data.pages {
  let heading = letterhead(result.test, [#result.sample #h(6pt) #strong(result.status)], head: data.heads.at(result.head))
  page(header: heading, background: watermark(result.watermark), {
    grid(
      columns: (1fr,) * if result.identity.len() > 6 { 4 } else { 6 }, column-gutter: 8pt, row-gutter: 6pt,
      ..result.identity.map(((label, value)) => [#text(size: 6.4pt, muted(label)) \ #strong(wrapped(value))]),
    )
    block(width: 100%, inset: 8pt, radius: 4pt, stroke: 0.8pt + tone(result.call.tone), spacing: 9pt, {
      called(result.call, size: 14pt)
      if result.score != none { h(1fr) + text(size: 9pt, weight: "bold", result.score) }
      parbreak()
      result.meaning
      for (label, colour, flag) in result.flags [\ #text(fill: tone(colour), weight: "bold", label + ":") #flag]
      for (label, value) in result.facts [\ #strong(label + ":") #value]
    })
    let context_ = result.at("context")
    if context_ != none {
      grid(
        columns: (330fr, 176fr), column-gutter: 14pt,
        chart(context_.score) + facts(context_.facts, width: 100pt), chart(context_.roc),
      )
    }
    charts(result.charts)
    set text(size: 6.6pt)
    grid(
      columns: (1.35fr, 1fr), column-gutter: 14pt,
      listing((auto, 1fr, auto, auto), ("Quality check", "Found", "Limit", "State"), result.checks.map(row => (
        ..row.slice(0, 3), text(fill: tone(row.at(4)), row.at(3)),
      )).flatten()) + facts(result.provenance, width: 38pt),
      if result.values.len() > 0 {
        listing((auto, 40pt, 1fr), ("Measured", result.unit, ""), align: (left, right, left), result.values.flatten())
      },
    )
    grid(
      columns: (38pt, auto, auto), column-gutter: 6pt, row-gutter: 3.6pt,
      ..result.files.map(((name, sum)) => (muted("File"), wrapped(name), muted("SHA-256 " + sum))).flatten(),
    )
  })
}
