"""Fast neuroevolution: small games as Gymnasium envs, and one harness for any agent."""
