"""Reading the donor file and the waiting list, as hospitals keep them.

`people_file` opens either file and finds its columns. `status` says who is urgent, inactive or
gone, and `remarks` searches the other columns for it. All three go by the usual `words`.
`candidates` adds each candidate's score and waiting time.
"""
