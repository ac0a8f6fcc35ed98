#import "results.typ": *
#show: base.with("UroCall run worksheet")

#if data.summary != none {
  summary-page(data.summary, {
    charts(data.summary.plates)
    if data.summary.no_controls { subhead("Controls") + muted("Not assessed: these files hold no controls.") }
    if data.summary.controls.len() > 0 {
      subhead("Controls")
      listing((2fr, 1.3fr, 1.1fr, 2.4fr, auto), ("Plate", "Control", "For", "Found", "State"), data.summary.controls.map(row => (
        ..row.slice(0, 4).map(wrapped), text(fill: tone(row.at(5)), row.at(4)),
      )).flatten())
    }
  })
}

#for result in data.pages {
  result-page(result, {
    call-box(result, 12pt)
    charts(result.charts)
    set text(size: 6.8pt)
    grid(
      columns: (1.35fr, 1fr), column-gutter: 14pt,
      listing((auto, 1fr, auto, auto), ("Quality check", "Found", "Limit", "State"), result.checks.map(row => (
        ..row.slice(0, 3), text(fill: tone(row.at(4)), row.at(3)),
      )).flatten()) + facts(result.provenance, width: 46pt),
      if result.values.len() > 0 {
        listing((auto, 40pt, 1fr), ("Measured", result.unit, ""), align: (left, right, left), result.values.flatten().map(wrapped))
      },
    )
    if result.replicates.len() > 0 {
      listing((auto, 1fr, 1fr), ("Target", "Each well's Ct", "Plate"), result.replicates.flatten().map(wrapped))
    }
    grid(
      columns: (20pt, 1fr, auto), column-gutter: 6pt, row-gutter: 3.6pt,
      ..result.files.map(((name, sum)) => (muted("File"), wrapped(name), muted("SHA-256 " + sum))).flatten(),
    )
  })
}
