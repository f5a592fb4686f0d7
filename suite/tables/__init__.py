"""What results say, as tables and sentences, before any medium lays them out."""
