"""Reading the donor file and the waiting list, as hospitals keep them.

`people_file` opens either file and finds its columns by the usual names in `words`. `status` says
who is urgent, inactive or gone: `status_words` reads one cell, and `remarks` searches the other
columns. `candidates` adds each candidate's score and waiting time.
"""
