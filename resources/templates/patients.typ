#import "results.typ": *
#show: base.with("UroCall report")

// Very long comments or many flags shrink the page, and never start a second one.
#let one-page(body) = if sys.inputs.shrink == "" { block(width: 100%, body) } else { layout(room => {
  let at(factor) = block(width: room.width / factor, body)
  let height = measure(at(1)).height
  if height <= room.height { at(1) } else {
    let fits = range(19, 0, step: -1).find(step => measure(at(step / 20)).height * step / 20 <= room.height)
    let factor = if fits == none { 0.02 } else { fits / 20 }
    scale(factor * 100%, reflow: true, origin: top + left, at(factor))
  }
}) }

#if data.summary != none { summary-page(data.summary, none) }

#for result in data.pages {
  result-page(result, one-page({
    set text(size: 9pt)
    set block(spacing: 14pt)
    if result.banner != none {
      block(width: 100%, inset: 8pt, radius: 4pt, fill: tone("amber").lighten(85%), stroke: 1.4pt + tone("amber"))[
        #text(size: 13pt, weight: "bold", result.banner.word) #h(8pt) #wrapped(result.banner.text)
      ]
    }
    grid(
      columns: (1.4fr, 1.3fr, 0.9fr, 1.1fr), column-gutter: 12pt, row-gutter: 9pt,
      ..result.identity.map(((label, value)) => [#text(size: 7pt, muted(label)) \ #strong(wrapped(value))]),
    )
    call-box(result, 20pt, more: for (label, value) in result.facts [\ #strong(label + ":") #wrapped(value)])
    let context_ = result.at("context")
    if context_ != none {
      chart(context_.score)
      grid(
        columns: (180fr, 270fr), column-gutter: 20pt, if context_.roc != none { chart(context_.roc) },
        text(size: 8pt, subhead("How well the test does") + v(4pt) + facts(context_.facts, width: 92pt, gap: 7pt)),
      )
    }
    text(size: 8pt, facts(result.evidence, width: 92pt, gap: 6pt))
    line(length: 100%, stroke: rule)
    facts(result.signed, width: 92pt, gap: 6pt)
  }))
}
