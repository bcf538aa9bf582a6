format: jb-book
root: book/index
parts:
  - caption: Findings
    chapters:
      - file: book/verdicts
      - file: book/register
      - file: book/run
  - caption: Whitehead 1996
    chapters:
      - file: book/01-networks
      - file: book/02-credit
      - file: book/03-mackey-glass
      - file: book/04-niche-ga
      - file: book/05-controls
  - caption: pEFSFA
    chapters:
      - file: book/06-pefsfa-parts
      - file: book/07-islands
      - file: book/08-pefsfa-claims
      - file: book/09-concrete
  - caption: Your own work
    chapters:
      - file: book/10-regressor
      - file: book/11-case-studies
      - file: book/12-your-own-data
      - file: book/13-clusters
      - file: book/14-your-own-idea
  - caption: Reference
    chapters:
      - file: book/api
      - file: book/own-ideas
      - file: book/speed
      - file: book/formats
      - file: book/limits
      - file: book/symbols
      - file: book/references
      - file: book/contributing
