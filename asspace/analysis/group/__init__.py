"""The work-group analysis: races, divergent barriers, missing fence flags and faulty accesses.

    routine -> walk -> trace -> pairs -> decide -> checkers -> sites
                ^        |
              launch <---+

A first walk leaves the whole launch symbolic. If its trace leaves a question open, `valid_launches` works out from it
which launches the code allows, and the routine is walked again for those.
"""
