"""What people are asked, and what they answer.

`queue` hands out tasks, and `answers` keeps judgements and turns them into `catalog`'s
decisions. It may use `catalog`, and knows nothing of audits or training: `evaluation`
queues its tasks here.
"""
